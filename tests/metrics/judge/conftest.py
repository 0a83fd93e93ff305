from pathlib import Path

import certifi
import pytest

from metrics.runs import invariants
from tests.endpoint import Endpoint
from tests.judging import policy_on


@pytest.fixture(scope="session")
def one_certificate(tmp_path_factory):
    file, end = tmp_path_factory.mktemp("certificates") / "one.pem", b"-----END CERTIFICATE-----"
    file.write_bytes(Path(certifi.where()).read_bytes().partition(end)[0] + end)
    return file


@pytest.fixture(autouse=True)
def quick_clients(monkeypatch, one_certificate):
    """Loading every root certificate takes most of a test's time, and the endpoint has no TLS."""
    monkeypatch.setenv("SSL_CERT_FILE", str(one_certificate))


@pytest.fixture
def endpoint(monkeypatch, transactional_db):
    """An endpoint behind the policy `house`, for workers that keep no real waits."""
    from metrics.judge.engine import retries_and_stops
    from metrics.runs import run_worker

    monkeypatch.setattr(retries_and_stops, "FIRST_BACKOFF", 0.001)
    monkeypatch.setattr(run_worker, "MIN_SYNC_SECONDS", 0.005)
    monkeypatch.setattr(run_worker, "MAX_SYNC_SECONDS", 0.03)
    monkeypatch.setattr(run_worker, "GRACE_SECONDS", 0.02)
    with Endpoint() as made:
        policy_on(made)
        yield made
    assert list(invariants.problems()) == []
