"""How far a round has come. It counts labels and never reads one."""

from collections import Counter
from datetime import timedelta
from itertools import pairwise
from statistics import median

from django.db.models import Count
from django.template.defaultfilters import pluralize
from typing_extensions import TypedDict

from accounts.members import team
from accounts.models import Project
from goldsmith_core.plurals import counted
from labeling import tallies
from labeling.models.cases import Case
from labeling.models.rounds import Assignment, Round
from labeling.models.sheets import SheetRow
from labeling.rounds.capacity import MOST_STUCK, NAMED_CASES, stuck_cases, too_few_people
from labeling.sheets.states import SheetSummary, describe_sheets

State = Assignment.State
LONGEST_CASE = timedelta(minutes=15)  # a longer gap between two labels was a break
ROUNDS_FOR_A_PACE = 10


class RoundSummary(TypedDict):
    id: int
    rubrics: list[str]
    reviewers: int
    overlap: float | None
    state: str  # a `Round.State`, or "finished" when no label is missing
    chosen: str
    cases: int
    labels: int
    labels_wanted: int
    labels_waiting: int


class ReviewerProgress(TypedDict):
    email: str
    member: bool
    done: int
    handed_back: int
    reported: int


class RoundProgress(RoundSummary):
    minutes_left: int | None
    stuck: int  # cases that the present team can never finish
    stuck_cases: list[str]
    people: list[ReviewerProgress]
    handed_back: int
    sheets: list[SheetSummary]
    finding: str


def describe_round(round: Round, totals: Counter[str]) -> RoundSummary:
    wanted, labels = totals[tallies.wanted(round.pk)], totals[tallies.filled(round.pk)]
    closed = round.state == Round.State.CLOSED
    finished = not closed and labels == wanted
    return {
        "id": round.number,
        "rubrics": [str(rubric) for rubric in round.versions],
        "reviewers": round.reviewers,
        "overlap": round.overlap,
        "state": "finished" if finished else round.state,
        "chosen": round.get_chosen_display(),
        "cases": round.case_count,
        "labels": labels,
        "labels_wanted": wanted + closed * totals[tallies.cancelled(round.pk)],
        "labels_waiting": wanted - labels,
    }


def describe_rounds(project: Project) -> list[RoundSummary]:
    totals = tallies.read(project.pk)
    rounds = project.rounds.order_by("-number").prefetch_related("rubrics")
    return [describe_round(round, totals) for round in rounds]


def progress_of(round: Round) -> RoundProgress:
    totals = tallies.read(round.project_id)
    summary, stuck = describe_round(round, totals), stuck_cases(round)
    keys = Case.objects.filter(pk__in=stuck[:NAMED_CASES]).order_by("key")
    minutes = _minutes_left(round, summary["labels_waiting"])
    return {
        **summary,
        "minutes_left": minutes,
        "stuck": len(stuck),
        "stuck_cases": list(keys.values_list("key", flat=True)),
        "people": (people := _people(round, totals)),
        "handed_back": sum(person["handed_back"] for person in people),
        "sheets": (sheets := describe_sheets(round)),
        "finding": " ".join([_finding(round, summary, len(stuck), minutes), *_awaited(sheets)]),
    }


def _finding(round: Round, progress: RoundSummary, stuck: int, minutes: int | None) -> str:
    done = f"{progress['labels']:,} of {progress['labels_wanted']:,} labels are in."
    if progress["state"] == Round.State.CLOSED:
        return f"Closed with {progress['labels']:,} of {progress['labels_wanted']:,} labels."
    if stuck:
        cases = f"{'At least ' * (stuck == MOST_STUCK)}{counted(stuck, 'case')}"
        why = too_few_people(team(round.project).count(), round.reviewers) or (
            f"{cases} can never finish as the team stands: everyone who could help has labelled, "
            f"handed back or reported {pluralize(stuck, 'it,them')}."
        )
        return f"{done} {why}"
    if minutes:
        work = f"{minutes / 60:.1f} hours" if minutes >= 90 else counted(minutes, "minute")
        return f"{done} At the pace so far, the rest is about {work} of work in all."
    return done


def _awaited(sheets: list[SheetSummary]) -> list[str]:
    return [
        f"Sheet {sheet['id']} reserves {counted(sheet['cases'], 'case')} for {sheet['reviewer']} "
        f"until {sheet['until']:%Y-%m-%d}."
        for sheet in sheets
        if sheet["state"] == "out"
    ]


def _minutes_left(round: Round, labels_waiting: int) -> int | None:
    pace = _seconds_a_label(round)
    return None if pace is None or not labels_waiting else max(1, int(pace * labels_waiting / 60))


def _seconds_a_label(round: Round) -> float | None:
    """The median time between one person's recent labels. A sheet's all come at once."""
    done = round.assignments.filter(state=State.DONE).order_by("-changed_at")
    last = list(done.values_list("pk", "user", "changed_at")[:200])
    by_sheet = SheetRow.objects.filter(assignment__in=[pk for pk, _, _ in last])
    skipped = set(by_sheet.values_list("assignment", flat=True))
    recent = sorted((user, at) for pk, user, at in last if pk not in skipped)
    gaps = [b[1] - a[1] for a, b in pairwise(recent) if a[0] == b[0]]
    seconds = [gap.total_seconds() for gap in gaps if gap < LONGEST_CASE]
    return median(seconds) if len(seconds) >= 3 else None


def pace_of(project: Project) -> float | None:
    """The seconds that a label took in the last round that shows it."""
    paces = map(_seconds_a_label, project.rounds.order_by("-number")[:ROUNDS_FOR_A_PACE])
    return next((pace for pace in paces if pace is not None), None)


def _people(round: Round, totals: Counter[str]) -> list[ReviewerProgress]:
    aside = round.assignments.filter(state__in=[State.HANDED_BACK, State.REPORTED])
    tally = aside.values_list("user__email", "state").annotate(Count("id"))
    counts = Counter({(email, state): count for email, state, count in tally})
    for user_id, email in round.project.members.values_list("user", "user__email"):
        counts[email, State.DONE] = totals[tallies.done(round.pk, user_id)]
    members = set(team(round.project).values_list("user__email", flat=True))
    return [
        {
            "email": email,
            "member": email in members,
            "done": counts[email, State.DONE],
            "handed_back": counts[email, State.HANDED_BACK],
            "reported": counts[email, State.REPORTED],
        }
        for email in sorted(members | {email for email, _ in +counts})
    ]
