"""The `goldsmith` command in the test's own process and database. A new process takes seconds."""

import json
import os
from unittest import mock

from click.testing import CliRunner

from goldsmith.cli import main


def attempt(*arguments, typed=None):
    """Click's result, with `exit_code`, `stdout` and `stderr`."""
    # The command names the product's settings in the environment, which later tests would inherit.
    with mock.patch.dict(os.environ):
        return CliRunner().invoke(main, list(map(str, arguments)), typed, catch_exceptions=False)


def run(*arguments):
    """Run a command that must succeed, and return its --json answer."""
    done = attempt(*arguments, "--json")
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)
