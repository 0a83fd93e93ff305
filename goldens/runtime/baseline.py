"""baseline.json: how often the application's own answers to each input pass.

The goldens hold one answer an input, perhaps from an older application or picked for being bad.
With several answers from the application itself, the test can detect a far smaller drop.
"""

import json
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from goldens.runtime.comparisons import Plan, could_alarm
from metrics.judge.engine.hashing import digest

BASELINE_ANSWERS = 5
Baseline = Mapping[str, tuple[int, int]]  # by golden: answers that passed, answers with a score


def record(file: Path, plan: Plan, baseline: Baseline) -> None:
    """One input a line, so that a diff of the file can be read."""
    rows = ",\n".join(f"  {json.dumps(n)}: {json.dumps(baseline[n])}" for n in sorted(baseline))
    text = f'{{\n "for": "{_judge(plan)}",\n "passed": {{\n{rows}\n }}\n}}\n'
    file.write_text(text, encoding="utf-8")


def recorded(file: Path, plan: Plan) -> dict[str, tuple[int, int]]:
    """The stored baseline. Empty if it is missing, or for another judge or threshold."""
    try:
        found = json.loads(file.read_bytes())
        judge, own = found["for"], {name: _counts(each) for name, each in found["passed"].items()}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise ValueError(
            f"{file} is damaged. Restore it, or delete it to measure again."
        ) from error
    if judge != _judge(plan):
        sys.stdout.write(f"\nBASELINE IGNORED: {file} is for another judge or threshold.\n")
        return {}
    return own


def against(plan: Plan, own: Baseline, asked: Iterable[str]) -> Plan:
    """The plan with the application's own verdicts in place of the goldens'.

    Returns `plan` unchanged if those verdicts could not show a drop, as when nearly all failed.
    """
    counts = {
        name: {"passed": passed, "of": of, "held_out": False}
        for name, (passed, of) in own.items()
        if of
    }
    raised = {**plan, "questions": [q | counts.get(q["golden"], {}) for q in plan["questions"]]}
    return raised if could_alarm(raised, asked) else plan


def _counts(entry: bool | list[int]) -> tuple[int, int]:
    """An earlier release's test recorded one verdict an input."""
    passed, of = (int(entry), 1) if isinstance(entry, bool) else entry
    if not 0 <= passed <= of:
        raise ValueError
    return passed, of


def _judge(plan: Plan) -> str:
    judge = [plan[name] for name in ("threshold", "calls_each", "aggregate")]
    return digest([judge, [member["definition"] for member in plan["members"]]])
