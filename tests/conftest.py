import gc
import os
import shutil
import socket
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from tests import services
from tests.browser.visitor import QUIET
from tests.installation import Installation
from tests.team import Team

pytest_plugins = ["tests.tiers"]

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def pytest_collection_finish():
    """Collect garbage less often, and never walk what was imported: it lives to the end."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """Each process has a database of its own already, so its name needs no suffix."""


@pytest.fixture
def team(db):
    return Team()


@pytest.fixture
def backups_allowed(transactional_db, django_db_blocker):
    """`backup` and `restore` open a second database, which Django otherwise forbids in a test."""
    with django_db_blocker.unblock():
        yield


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """An installation that has run its first command. Copying it is quicker than migrating."""
    with services.empty_servers() as servers:
        original = Installation(tmp_path_factory.mktemp("migrated"), servers)
        assert original.run("project", "list") == []
        yield original


@pytest.fixture
def installation(migrated, tmp_path):
    """For a test that needs real processes. `tests.commands` runs a command in this one."""
    home = shutil.copytree(migrated.home, tmp_path / "home")
    with services.empty_servers(template=migrated.env["DATABASE_URL"]) as servers:
        yield Installation(home, servers)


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


@pytest.fixture(scope="session", autouse=True)
def no_real_ollama():
    """Tests that press every button get a port of their own, on which nothing listens."""
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        patch.setattr("metrics.judge.connecting.OLLAMA", address)
        yield
