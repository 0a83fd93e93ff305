"""Bias probes: altered copies of open cases, which should get the original's score."""

import random
from collections import defaultdict
from collections.abc import Iterator

from django.db import transaction
from typing_extensions import TypedDict

from accounts.models import User
from accounts.projects import lock_project
from goldsmith_core.errors import Refused
from labeling.cases.content import Content, lacking, shown
from labeling.models.cases import Case
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.examples import example_groups
from metrics.calibration.scores.run_plans import RunPlan, plan
from metrics.calibration.scores.showing import leaves_out_zero, signed
from metrics.calibration.scores.visibility import hidden_cases
from metrics.diagnostics.counterfactuals import CHANGES, NAMES
from metrics.diagnostics.models import Probe
from metrics.judge.engine.reading import passes
from metrics.judge.models import Judge
from metrics.runs import runs
from metrics.runs.models import Copy, Run
from metrics.runs.scores import scores_of
from metrics.stats.figures import Figure
from metrics.stats.means import paired_difference
from metrics.stats.rates import grouped_rate

USUAL_SAMPLE, MOST_CASES = 50, 900
# Scored in the same run as the changed copies, so that a model's drift is not taken for bias.
BASELINE = "unchanged"
NOT_RUN = "It has not been run, or changes nothing that the judge reads."


class ProbeShift(TypedDict):
    kind: str
    name: str
    measured: int
    shift: Figure
    moves: bool
    fail_to_pass: Figure


class ProbeReport(TypedDict):
    threshold: float
    measured: int
    probes: list[ProbeShift]
    summary: str


def plan_probes(judge: Judge, sample: int = USUAL_SAMPLE) -> RunPlan:
    runs.check_runnable(judge)
    made = _made(judge)
    copies = [
        (made.get((case.pk, kind)), case.key, content)
        for case, kind, content in _wanted(judge, sample)
    ]
    return plan(judge, copies, 1, "copy")


@transaction.atomic
def start_probes(
    judge: Judge,
    actor: User | None = None,
    *,
    sample: int = USUAL_SAMPLE,
    budget: float | None = None,
) -> Run:
    lock_project(judge.project)
    made, copies = _made(judge), []
    for case, kind, content in _wanted(judge, sample):
        if (case.pk, kind) not in made:
            copy = Copy.objects.create(project=judge.project, content=content)
            made[case.pk, kind] = Probe.objects.create(case=case, kind=kind, copy=copy).copy_id
        copies.append(made[case.pk, kind])
    if not copies:
        raise Refused("There is no case to probe. Cases with hidden scores are not used.")
    return runs.start_run(judge, actor, budget=budget, purpose="probes", copies=copies)


def probe_report(judge: Judge, threshold: float | None = None) -> ProbeReport:
    threshold = threshold_of(judge, threshold)
    scores, groups = _open_scores(judge)
    shifts = [_shift(kind, scores[kind], scores[BASELINE], groups, threshold) for kind in CHANGES]
    return {
        "threshold": threshold,
        "measured": len(scores[BASELINE]),
        "probes": shifts,
        "summary": _summary(shifts),
    }


def _made(judge: Judge) -> dict[tuple[int, str], int]:
    probes = Probe.objects.filter(case__project=judge.project).values_list("case", "kind", "copy")
    return {(case, kind): copy for case, kind, copy in probes}


def _wanted(judge: Judge, sample: int) -> Iterator[tuple[Case, str, Content]]:
    fields = judge.rubric.spec.fields
    for case in _sample(judge, sample):
        yield case, BASELINE, case.content
        for kind, change in CHANGES.items():
            changed = change(case.content)
            if changed and shown(changed, fields) != shown(case.content, fields):
                yield case, kind, changed


def _sample(judge: Judge, size: int) -> list[Case]:
    """The same open cases for every judge, from as many groups as there are."""
    if not 1 <= size <= MOST_CASES:
        raise Refused(f"Probes take 1 to {MOST_CASES} cases, not {size}.")
    hidden, by_group = hidden_cases(judge.rubric), defaultdict(list)
    current = judge.project.cases.filter(removed_at=None)
    for pk, group in current.order_by("id").values_list("id", "group").iterator():
        if pk not in hidden:
            by_group[group].append(pk)
    rng, order = random.Random(0), []
    for members in by_group.values():
        rng.shuffle(members)
        order += [(place, rng.random(), pk) for place, pk in enumerate(members)]
    cases = Case.objects.filter(pk__in=[pk for *_, pk in sorted(order)[:size]]).order_by("id")
    return [case for case in cases if not lacking(case.content, judge.rubric.spec.required_fields)]


def _open_scores(judge: Judge) -> tuple[dict[str, dict[int, float]], dict[int, str]]:
    """By kind and case. Vetoed copies are left out: a veto is a fixed rule, not a model's bias."""
    hidden, of_copies = hidden_cases(judge.rubric), scores_of(judge, of="copy")
    scores: dict[str, dict[int, float]] = defaultdict(dict)
    groups, left_out = {}, example_groups(judge)
    probes = Probe.objects.filter(case__project=judge.project).order_by("case")
    for case, group, kind, copy in probes.values_list("case", "case__group", "kind", "copy"):
        is_open = case not in hidden and case not in left_out
        if is_open and copy in of_copies.scored and copy not in of_copies.vetoed:
            scores[kind][case], groups[case] = of_copies.scored[copy], group
    return scores, groups


def _shift(
    kind: str,
    changed: dict[int, float],
    before: dict[int, float],
    groups: dict[int, str],
    threshold: float,
) -> ProbeShift:
    cases = [case for case in changed if case in before]
    failed = [case for case in cases if not passes(before[case], threshold)]
    shift = paired_difference(
        *([each[case] for case in cases] for each in (changed, before, groups)), empty=NOT_RUN
    )
    return {
        "kind": kind,
        "name": NAMES[kind],
        "measured": len(cases),
        "shift": shift,
        "moves": leaves_out_zero(shift),
        "fail_to_pass": grouped_rate(
            [passes(changed[case], threshold) for case in failed],
            [groups[case] for case in failed],
            empty="None of these cases failed unchanged." if cases else NOT_RUN,
        ),
    }


def _summary(shifts: list[ProbeShift]) -> str:
    measured = [each["shift"] for each in shifts if each["measured"]]
    if not measured:
        return "No probe has been run with this judge."
    if moved := [each for each in shifts if each["moves"]]:
        return " ".join(f"{m['name']} moves the score by {signed(m['shift'])}." for m in moved)
    widest = max(max(-shift.low, shift.high) for shift in measured)
    return (
        f"No probe clearly moves the score. A shift of up to {widest:.2f} could have been missed."
    )
