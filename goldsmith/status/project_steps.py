"""For the home page and `status`: the state of each step from rubric to release."""

from collections import Counter
from operator import itemgetter

from django.urls import reverse
from typing_extensions import TypedDict

from accounts.members import team
from accounts.models import Member, Project
from adjudication import queue
from goldens.batches.watch.alarms import alarm_path, shown_alarms
from goldens.overview import metrics_of
from goldsmith.status.next_step import MOST_JUDGES, Advisor, NextStep, Step
from goldsmith_core.plurals import counted
from labeling import tallies
from labeling.models.rounds import Round
from labeling.rubrics.versions import latest_rubrics
from metrics.calibration.models import Check
from metrics.calibration.scored_gold import GoldReader, reader_for
from metrics.judge.judges import latest_judges
from metrics.report.result import STATE_NAMES, JudgeResult
from metrics.runs import workers

MOST_CASES_READ = 10_000  # reading the gold of more would hold up the home page
# Each row's page, and the next steps that belong to it.
ROWS: dict[str, tuple[str, list[Step]]] = {
    "Cases": ("cases", ["import"]),
    "Rubric": ("rubrics", ["rubric"]),
    "Team": ("team", []),
    "Labels": ("rounds", ["plan", "label", "second-opinion", "kinds", "stop"]),
    "Disputes": ("disputes", ["rule", "settle"]),
    "Judge": ("judges", ["judge", "run", "wait", "scores", "errors"]),
    "Report": ("assessment", ["threshold", "verify", "report"]),
    "Release": ("releases", ["release", "watch"]),
}
State = tuple[str, bool]  # in words, and whether the step is done


class ShownStep(TypedDict):
    name: str
    state: str
    done: bool
    url: str
    next: bool


class ShownAlarm(TypedDict):
    why: str
    action: str
    url: str


class ProjectSteps(TypedDict, total=False):
    notice: str | None
    gold_unread: bool
    alarms: list[ShownAlarm]
    steps: list[ShownStep]
    next: NextStep
    also: list[NextStep]


def project_steps(project: Project, viewer: Member | None, *, read_gold: bool) -> ProjectSteps:
    """In a large project, judges are compared with today's gold only if `read_gold` is set."""
    totals = tallies.read(project.pk)
    read_gold = read_gold or totals[tallies.CASES] <= MOST_CASES_READ
    latest = latest_judges(project)
    reader, counts = (
        reader_for(latest[:MOST_JUDGES]) if read_gold else None,
        queue.counts(project, totals),
    )
    rubrics = ", ".join(f"{r.spec.name} (version {r.version})" for r in latest_rubrics(project))
    judges = ", ".join(judge.slug for judge in latest)
    states: dict[str, State] = {
        "Cases": (f"{counted(totals[tallies.CASES], 'case')}.", totals[tallies.CASES] > 0),
        "Rubric": (f"{rubrics or 'None yet'}.", bool(rubrics)),
        "Team": (f"{counted(team(project).count(), 'member')}.", True),
        "Labels": _labels(project, totals, counts),
        "Disputes": _disputes(counts),
        "Judge": (f"{judges or 'None yet'}.", bool(judges)),
        "Report": _report(project, reader),
        "Release": _release(project, reader),
    }
    advisor = Advisor(project, viewer, reader)
    step = advisor.next_step()
    return {
        "notice": workers.notice() or None,
        "gold_unread": not read_gold and Check.objects.filter(judge__project=project).exists(),
        "alarms": [
            ShownAlarm(why=alarm["sentence"], action="See the batch", url=alarm_path(watch, alarm))
            for watch in project.watches.filter(on=True).order_by("metric")
            for alarm in shown_alarms(watch)
        ],
        "steps": [
            ShownStep(
                name=name,
                state=states[name][0],
                done=states[name][1],
                url=reverse(page, args=[project.slug]),
                next=step["step"] in steps,
            )
            for name, (page, steps) in ROWS.items()
        ],
        "next": step,
        "also": advisor.also(step),
    }


def _labels(project: Project, totals: Counter[str], counts: queue.Counts) -> State:
    complete, under = max(
        ((own["complete"], name) for name, own in counts.by_version.items()),
        key=itemgetter(0),
        default=(0, ""),
    )
    under = under if complete and len(counts.by_version) > 1 else ""
    running = project.rounds.exclude(state=Round.State.CLOSED).values_list("pk", flat=True)
    waiting = sum(totals[tallies.wanted(pk)] - totals[tallies.filled(pk)] for pk in running)
    so_far = f"{counted(complete, 'case')} complete{under and f' under {under}'}"
    if waiting:
        return f"{counted(waiting, 'label')} to come; {so_far}.", False
    left = totals[tallies.CASES] - complete
    return f"{so_far}{f'; {left:,} not yet labelled' * (left > 0)}.", complete > 0


def _disputes(counts: queue.Counts) -> State:
    if blocking := counts.total["blocking"]:
        return f"{counted(blocking, 'dispute')}{counts.under_which('blocking')} to decide.", False
    if asked := counts.total["questions"]:
        return f"{counted(asked, 'product question')} to answer.", False
    return f"None to decide; {counts.total['ruled']:,} decided.", counts.total["complete"] > 0


def _report(project: Project, reader: GoldReader | None) -> State:
    judges = latest_judges(project)[:MOST_JUDGES]
    if not (judges and reader):
        return "How each judge does against people's labels.", False
    results = [JudgeResult(reader(judge)) for judge in judges]
    if len(results) == 1:
        return results[0].headline, results[0].state == "verified"
    states = (f"{each.judge.slug}: {STATE_NAMES[each.state].lower()}" for each in results)
    return f"{'; '.join(states)}.", any(each.state == "verified" for each in results)


def _release(project: Project, reader: GoldReader | None) -> State:
    released = [(row, row["release"]) for row in metrics_of(project, reader) if row["release"]]
    if revoked := next((release for _, release in released if release["revoked"]), None):
        state = "refuted" if revoked["provisional"] else "verified no more"
        return f"Release {revoked['version']} of {revoked['metric']} is {state}.", False
    if drifted := [row["metric"] for row, _ in released if row["drifted"]]:
        return f"{drifted[0]} has drifted.", False
    names = [
        f"{row['metric']}: {'provisional ' * last['provisional']}release {last['version']}, "
        f"{row['stage']}"
        for row, last in released
    ]
    return f"{'; '.join(names) or 'Nothing gates your CI yet'}.", bool(names)
