"""What keeps a release's test from judging an application, as far as is known before it asks."""

import os
from collections.abc import Sequence

from goldens.runtime.application import fields_judged
from goldens.runtime.comparisons import Plan
from metrics.judge.engine.reading import passes

NO_SECRETS = (
    "GitHub gives no secrets to a pull request from a fork, so push its commits to a branch of "
    "your own once you have read them. For Dependabot's pull requests, store each key as a "
    "Dependabot secret too."
)


def why_it_cannot_judge(plan: Plan) -> str:
    """Empty, unless the release is such that its test could pass with every answer broken."""
    if not plan["members"]:
        return (
            "The judge's scores were imported, so there is no model to score new answers. Paste "
            "its prompt into a new judge in Goldsmith, run that and release it."
        )
    if not fields_judged(plan):
        return (
            "The judge reads nothing that an application returns. Let its rubric show the answer."
        )
    if not plan["questions"]:
        return "No golden has an input to send to an application."
    scored = [*plan["questions"], plan["held_out"]]
    has_bad_answers = not all(golden["acceptable"] for golden in plan["tune"])
    failed_none = has_bad_answers and all(each["passed"] == each["of"] for each in scored)
    if failed_none or passes(0, plan["threshold"]):
        return (
            f"At threshold {plan['threshold']:g} the judge passes every answer, bad ones too. "
            "Calibrate it again, and release that."
        )
    return ""


def key_variables(plans: Sequence[Plan]) -> list[str]:
    """The variables from which the judge's keys are read, a gateway's included."""
    members = [member for plan in plans for member in plan["members"]]
    names = {member["key_env"] for member in members}
    for member in members:
        names.update(member["definition"]["model"].get("header_envs", {}).values())
    return sorted(filter(None, names))


def missing_settings(plans: Sequence[Plan]) -> list[str]:
    problems = []
    if not os.environ.get("GOLDSMITH_APPLICATION"):
        problems.append("NOTHING WAS CHECKED: set GOLDSMITH_APPLICATION=module:function.")
    if unset := [key for key in key_variables(plans) if not os.environ.get(key, "").strip()]:
        advice = f" {NO_SECRETS}" if os.environ.get("GITHUB_ACTIONS") else ""
        problems.append(f"NO KEY for the judge: set {', '.join(unset)}.{advice}")
    return problems
