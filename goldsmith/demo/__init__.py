"""The demo: support replies from an imaginary shop, written and labelled by a language model."""

import io
import json
from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import Any

import yaml
from django.db import transaction

from accounts.members import add_member, set_operator
from accounts.models import Member, Project, Role
from accounts.projects import create_project
from adjudication.rulings import rule
from exchange.files.scores import read_scores
from exchange.importing.cases import import_cases
from exchange.importing.labels import import_labels
from exchange.importing.scores import import_scores
from exchange.tables.source import Source
from goldens.releases.making import make_release
from goldsmith_core.errors import Refused
from labeling.models.rubrics import Rubric
from labeling.rounds.opening import open_round
from labeling.rubrics.versions import add_rubric, read_rubric
from metrics.calibration.calibrations import calibrate
from metrics.calibration.limits import save_limits
from metrics.calibration.scored_gold import scored_gold_of
from metrics.judge.judges import add_when_possible, find_judge, read_judge
from metrics.stats.thresholds import Limits

SLUG = "demo"
PEOPLE = [
    ("lead@demo.example", Role.LEAD, "Demo lead"),
    ("reviewer-1@demo.example", Role.REVIEWER, "Demo reviewer 1"),
    ("reviewer-2@demo.example", Role.REVIEWER, "Demo reviewer 2"),
]
# A language model wrote its scores and reasons, with mistakes in them. No judge was run.
RECORDED_JUDGE = "model-labelled"
CASE_KEYS = ("id", "split", "topic", "language", "model", "input", "actual_output")
# Loose, because 49 held-out cases cannot bound an error rate tightly even for a flawless judge.
LIMITS = Limits(false_pass_cost=5, max_false_pass=0.3, max_false_fail=0.4)


@transaction.atomic
def load() -> list[Member]:
    """Add the demo unless it is there, and return its lead and two reviewers."""
    project = Project.objects.filter(slug=SLUG).first()
    if project is None:
        project = create_project(SLUG, name="Support replies (demo)")
        _fill(project)
    elif not project.members.filter(user__email=PEOPLE[0][0]).exists():
        # Otherwise the demo's sign-in links would open someone's real project.
        raise Refused(
            f"The project {SLUG} is not Goldsmith's demo. Set GOLDSMITH_HOME to another folder."
        )
    members = [add_member(project, email, role, name=name) for email, role, name in PEOPLE]
    set_operator(members[0].user, True)
    return members


def _fill(project: Project) -> None:
    cases, passages = yaml.safe_load(_text("cases.yaml")), yaml.safe_load(_text("policy.yaml"))
    rubric = add_rubric(project, read_rubric(_text("rubric.yaml"), "rubric.yaml"))
    import_cases(project, _source(_case(case, passages) for case in cases))
    import_labels(rubric, _source(label for case in cases for label in _labels(case)))
    _rule(rubric, {case["id"]: case["ruling"] for case in cases if "ruling" in case})
    open_round(project, [rubric])
    add_when_possible(project, read_judge(_text("judge.yaml"), "judge.yaml"))
    save_limits(rubric, LIMITS, None)
    _add_recorded_judge(rubric)


def _add_recorded_judge(rubric: Rubric) -> None:
    """So that every page has something to show with no model. Its check is left to the lead."""
    scores = Source(io.BytesIO(_text("scores.csv").encode()), "scores.csv")
    import_scores(rubric, RECORDED_JUDGE, read_scores(scores), source=scores)
    judge = find_judge(rubric.project, RECORDED_JUDGE)
    calibrate(scored_gold_of(judge), LIMITS, None)
    make_release(judge, None, application_version="demo")


def _case(case: dict[str, Any], passages: dict[str, str]) -> dict[str, Any]:
    retrieved = [passages[name] for name in case["passages"]]
    return {key: case[key] for key in CASE_KEYS} | {"retrieval_context": retrieved}


def _labels(case: dict[str, Any]) -> list[dict[str, str]]:
    notes = case.get("notes", {})
    return [
        {"case": case["id"], "reviewer": f"model-{who}", "label": band, "note": notes.get(who, "")}
        for who, band in zip("AB", case.get("labels", []), strict=False)
    ]


def _rule(rubric: Rubric, rulings: dict[str, dict[str, str]]) -> None:
    for key, ruling in rulings.items():
        rule(rubric.reviews.get(case__key=key), None, **ruling)


def _source(rows: Iterable[Mapping[str, object]]) -> Source:
    return Source(io.BytesIO(json.dumps(list(rows)).encode()), "demo.json")


def _text(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
