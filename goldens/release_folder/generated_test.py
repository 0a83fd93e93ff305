"""Checks an application, and the judge that checks it, against this release.

    GOLDSMITH_APPLICATION=my_app:answer deepeval test run THIS_FILE

README.md says more. Goldsmith wrote this folder, and this test fails if any of it is edited.
"""

import hashlib
import importlib
import sys
import types
from pathlib import Path
from typing import Any

import pytest

HERE = Path(__file__).resolve().parent

# The application, and a team's own metric, are imported from where the test is run.
sys.path.insert(0, str(Path.cwd()))


def part(name: str) -> Any:
    """Import from this folder's goldsmith_judge, so that one run can test several releases."""
    package = types.ModuleType(f"goldsmith_{hashlib.sha256(bytes(HERE)).hexdigest()[:12]}")
    package.__path__ = [str(HERE / "goldsmith_judge")]
    sys.modules.setdefault(package.__name__, package)
    return importlib.import_module(f"{package.__name__}.{name}")


def test_the_release(capsys: pytest.CaptureFixture[str]) -> None:
    """All checks are one test, so that pytest cannot split, reorder or leave out any of them."""
    with capsys.disabled():
        summary = part("checks").check_release(HERE)
        summary.show()
    if "deepeval" in sys.modules:
        part("reporting").report(summary)
    if summary.failures:
        pytest.fail("\n\n".join(summary.failures), pytrace=False)
