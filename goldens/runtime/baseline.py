"""baseline.json: the application's own verdicts, where the goldens' answers set the bar too low.

A set that was curated to hold many bad answers cannot be told from a sample of a poor application,
except by asking the application.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from goldens.runtime.findings import Plan
from metrics.judge.engine.definition import digest


def record(file: Path, plan: Plan, passed: Mapping[str, bool]) -> None:
    text = json.dumps({"for": _subject(plan), "passed": passed}, indent=1)
    file.write_text(f"{text}\n", encoding="utf-8")


def with_recorded(file: Path, plan: Plan) -> Plan | None:
    """The plan with the recorded verdicts for the goldens', or None if none belong to it."""
    try:
        recorded = json.loads(file.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise ValueError(
            f"{file} is damaged. Restore it, or delete it to measure again."
        ) from error
    if recorded["for"] != _subject(plan):
        return None
    own = {
        name: {"passed": int(passed), "of": 1, "held_out": False}
        for name, passed in recorded["passed"].items()
    }
    return {**plan, "questions": [q | own.get(q["golden"], {}) for q in plan["questions"]]}


def _subject(plan: Plan) -> str:
    """A record outlives a new release that has the same judge, threshold and inputs."""
    judge = [plan[name] for name in ("threshold", "calls_each", "aggregate")]
    definitions = [member["definition"] for member in plan["members"]]
    return digest([judge, definitions, [question["golden"] for question in plan["questions"]]])
