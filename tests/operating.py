"""An installation with a judge, and its workers as real processes. It needs no Django."""

import json
import subprocess
import time
from contextlib import contextmanager

RUBRIC = """
id: helpful
name: Helpful replies
construct: Does the reply settle the customer's question?
fields: [input, actual_output]
acceptable_from: 6
bands:
  - {name: bad, scores: [0, 5], description: Leaves the question open.}
  - {name: good, scores: [6, 10], description: Right.}
"""
STEPS = ["Check that the actual output answers the input."]
JUDGE = {"id": "j", "rubric": "helpful", "policy": "house", "steps": STEPS}
# Several commands in one process: each start of Django takes a second.
COMMANDS = """
import json, sys
from goldsmith.cli import main
for arguments in json.loads(sys.argv[1]):
    main(arguments, standalone_mode=False)
"""


def set_up(installation, folder, endpoint, cases, *policy_options):
    """The project `p` with `cases` cases, none held out, and the judge `j` on the endpoint."""
    rows = [
        {"id": f"c{n}", "input": f"Question {n}?", "actual_output": f"Reply {n}."}
        for n in range(cases)
    ]
    files = {"rubric.yaml": RUBRIC, "cases.json": json.dumps(rows), "judge.yaml": json.dumps(JUDGE)}
    for name, text in files.items():
        (folder / name).write_text(text)
    model = ["--provider", "openai", "--model", "small", "--base-url", endpoint.url]
    commands = [
        ["project", "create", "p", "--held-out", "0"],
        ["rubric", "add", "p", "rubric.yaml"],
        ["import", "cases", "p", "cases.json"],
        ["policy", "add", "house", *model, *map(str, policy_options)],
        ["judge", "add", "p", "judge.yaml"],
    ]
    command = [installation.command()[0], "-c", COMMANDS, json.dumps(commands)]
    done = subprocess.run(command, env=installation.env, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@contextmanager
def running(installation, *arguments, **how):
    with subprocess.Popen(installation.command(*arguments), env=installation.env, **how) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.wait(60)


def until(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result
