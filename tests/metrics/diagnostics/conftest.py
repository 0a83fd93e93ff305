from tests.metrics.judge.conftest import endpoint, one_certificate, quick_clients  # noqa: F401
