"""Which tests a run of pytest takes, and in how many processes.

`pytest` runs the first tier: every test that is not marked `slow`. A slow test runs when the
command line names its file, or when `-m` selects it.
"""

import os

import pytest

from tests import services

DATABASE_FIXTURES = {"db", "transactional_db", "live_server", "installation"}
MOST_PROCESSES = 8  # each takes two of Redis's 16 databases


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Count a skipped test as failed.")


def named_files(config):
    paths = (config.invocation_params.dir / argument.split("::")[0] for argument in config.args)
    return {path.resolve() for path in paths if path.is_file()}


def pytest_xdist_auto_num_workers(config):
    """A few named files finish sooner in this process than it takes to start others."""
    return 0 if named_files(config) else min(os.cpu_count() or 1, MOST_PROCESSES)


def add_implied_marks(item):
    marks = {mark.name for mark in item.iter_markers()}
    if "browser" in item.fixturenames or marks & {"postgres", "installs"}:
        item.add_marker("slow")
    if "django_db" in marks or DATABASE_FIXTURES.intersection(item.fixturenames):
        item.add_marker("database")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        add_implied_marks(item)
    if config.option.markexpr:
        return
    named, kept, left_out = named_files(config), [], []
    for item in items:
        is_wanted = not item.get_closest_marker("slow") or item.path.resolve() in named
        (kept if is_wanted else left_out).append(item)
    config.hook.pytest_deselected(items=left_out)
    items[:] = kept


def pytest_runtest_setup(item):
    if item.get_closest_marker("postgres") and not (services.POSTGRES and services.REDIS):
        pytest.skip("needs PostgreSQL and Redis: set TEST_DATABASE_URL and TEST_REDIS_URL")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report
