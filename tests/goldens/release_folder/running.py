"""Runs a release's own test with pytest.

It runs inside this process, where DeepEval is imported already. test_guide.py runs it as a team
would, in an environment that has no Goldsmith.
"""

import io
import os
import re
import sys
from contextlib import chdir, redirect_stdout
from typing import NamedTuple
from unittest import mock

import pytest

APPLICATIONS = """
def number(question):
    return int((question if isinstance(question, str) else question[0]["content"]).split()[1])

def mixed(question):
    return {1: "Faulty now", 2: "Sound, with a VOUCHER", 3: ""}.get(number(question), "Sound")

def unchanged(question):  # the goldens' own answers, which the test put beside this file
    return __import__("json").load(open("answers.json"))[str(number(question))]

def good(question):
    return "Sound"

def worse(question):
    return "Sound" if number(question) % 3 else "Faulty\\n```\\n::error::##[x]"

def broken(question):
    return "Faulty"

def bad_at_37(question):
    return "Faulty" if number(question) == 37 else "Sound"

async def crashes_at_5(question):
    return {5: {}}.get(number(question), {"reply": "Sound"})["reply"]

def counted(question, slices):
    with open("asked.txt", "a") as file:
        print(question, slices, file=file)
    return "Sound"

def rude(question):
    return "Sound, but rude"

def hangs(question):
    __import__("time").sleep(60)

def crashes(question):
    raise RuntimeError("No key.")
"""
HEADLINE = re.compile(r"^[A-Z]{2,}(?: [A-Z]+\b)*", re.MULTILINE)


class Result(NamedTuple):
    failures: list[str]  # the capitals that begin each one
    summary: str  # last-run.md
    log: str


def run(folder, application="mixed", **variables):
    (folder.parent / "my_app.py").write_text(APPLICATIONS)
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "CI": "true"}
    env |= {"GITHUB_STEP_SUMMARY": "", "GITHUB_ACTIONS": ""}
    env |= {"GOLDSMITH_APPLICATION": application and f"my_app:{application}"} | variables
    with (
        mock.patch.dict(os.environ, env),
        mock.patch.object(sys, "path", list(sys.path)),
        chdir(folder.parent),
        redirect_stdout(io.StringIO()) as output,
    ):
        os.environ.pop("PYTEST_XDIST_WORKER", None)
        # With the options that `deepeval test run` gives pytest.
        status = pytest.main(["-q", "-s", "--disable-warnings", "-pno:faulthandler", str(folder)])
    forget_modules_from(folder.parent)
    summary, log = (folder / "last-run.md").read_text(), output.getvalue()
    assert (status, summary.splitlines()[0].split()[-1]) in {(0, "passed"), (1, "FAILED")}, log
    raised = log.partition("_ test_the_release _")[2].partition("\n=")[0]
    return Result(HEADLINE.findall(raised), summary, log)


def forget_modules_from(folder):
    """The next run must import the folder afresh, because a test may have edited it."""
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(folder)):
            del sys.modules[name]
