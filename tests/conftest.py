import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from tests import services
from tests.browser.visitor import QUIET
from tests.installation import Installation
from tests.team import Team

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Count a skipped test as failed.")


def pytest_runtest_setup(item):
    if item.get_closest_marker("postgres") and not (services.POSTGRES and services.REDIS):
        pytest.skip("needs PostgreSQL and Redis: set TEST_DATABASE_URL and TEST_REDIS_URL")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """Each process has a database of its own already, so its name needs no suffix."""


@pytest.fixture
def team(db):
    return Team()


@pytest.fixture
def installation(tmp_path):
    with services.empty_servers() as servers:
        yield Installation(tmp_path / "home", servers)


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("GOLDSMITH_REFERENCE_DATA")
    if not folder:
        pytest.skip("needs the reference data: set GOLDSMITH_REFERENCE_DATA")
    return Path(folder)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = ["chromium", "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("needs a browser: put chromium on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield launched
        launched.close()
