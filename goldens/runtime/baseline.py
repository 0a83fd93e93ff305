"""baseline.json: the application's own verdicts, where the goldens' answers set the bar too low.

A set that was curated to hold many bad answers cannot be told from a sample of a poor application,
except by asking the application.
"""

import json
import sys
from collections.abc import Mapping
from pathlib import Path

from goldens.runtime.comparisons import Plan, could_alarm
from metrics.judge.engine.definition import digest


def record(file: Path, plan: Plan, passed: Mapping[str, bool]) -> None:
    text = json.dumps({"for": _judge(plan), "passed": passed}, indent=1)
    file.write_text(f"{text}\n", encoding="utf-8")


def recorded(file: Path, plan: Plan) -> dict[str, bool]:
    """By golden. They outlive a new release that has the same judge and threshold."""
    try:
        found = json.loads(file.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise ValueError(
            f"{file} is damaged. Restore it, or delete it to measure again."
        ) from error
    if found["for"] != _judge(plan):
        sys.stdout.write(f"\nBASELINE IGNORED: {file} is for another judge or threshold.\n")
        return {}
    return dict(found["passed"])


def against(plan: Plan, own: Mapping[str, bool], asked: Mapping[str, bool]) -> Plan:
    """The plan with the application's own verdicts in place of the goldens'.

    Unless that leaves too little to show a drop: an input has one of those, and may have several
    goldens.
    """
    counts = {name: {"passed": int(own[name]), "of": 1, "held_out": False} for name in own}
    raised = {**plan, "questions": [q | counts.get(q["golden"], {}) for q in plan["questions"]]}
    return raised if could_alarm(raised, asked) else plan


def _judge(plan: Plan) -> str:
    judge = [plan[name] for name in ("threshold", "calls_each", "aggregate")]
    return digest([judge, [member["definition"] for member in plan["members"]]])
