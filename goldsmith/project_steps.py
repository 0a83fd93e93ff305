"""For the home page: the state of each step from rubric to release, and what to do next."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from operator import itemgetter

from django.template.defaultfilters import pluralize
from django.urls import reverse
from typing_extensions import TypedDict

from accounts.members import team
from accounts.models import Project
from adjudication import queue
from adjudication.reports import open_reports
from goldens.batches.watch.alarms import watch_path
from goldens.batches.watch.reports import charted, watch_report
from goldens.models import Watch
from goldens.overview import metrics_of
from goldsmith_core.plurals import counted
from labeling import tallies
from labeling.models.cases import Split
from labeling.models.rounds import Round
from labeling.rubrics.versions import latest_rubrics
from metrics.calibration.overview import Summary, summary
from metrics.calibration.scored_gold import GoldReader, scored_gold_of
from metrics.judge.judges import latest_judges
from metrics.judge.models import Run
from metrics.runs import workers

MOST_CASES_READ = 10_000  # reading the gold of more would hold up the home page


@dataclass(frozen=True)
class Step:
    name: str
    page: str  # its path under the project
    state: str
    done: bool
    action: str = ""  # empty when there is nothing for a lead to do here now
    action_page: str = ""


class ShownStep(TypedDict):
    name: str
    state: str
    done: bool
    url: str
    next: bool


class NextStep(TypedDict):
    why: str
    action: str
    url: str


class ProjectSteps(TypedDict, total=False):
    notice: str | None
    gold_unread: bool
    alarms: list[NextStep]
    steps: list[ShownStep]
    next: NextStep | None


def project_steps(project: Project, *, read_gold: bool = False) -> ProjectSteps:
    """In a large project, checks are compared with today's gold only if `read_gold` is set."""
    totals = tallies.read(project.pk)
    read_gold = read_gold or totals[tallies.CASES] <= MOST_CASES_READ
    gold_reader = cache(scored_gold_of) if read_gold else None
    calibration = summary(project, gold_reader)
    counts = queue.counts(project, totals)
    complete = counts.total["complete"]
    is_small = totals[tallies.CASES] <= MOST_CASES_READ
    # As after `assess`: there are labels, and no case yet on which to check a judge.
    only_tune = bool(complete and project.held_out and is_small) and not (
        project.cases.filter(split=Split.HELD_OUT).exists()
    )
    steps = [
        _rubric(project),
        _cases(totals[tallies.CASES]),
        _team(project, complete),
        _labels(project, totals, counts),
        _disputes(project, counts, complete),
        _judge(project, only_tune),
        _calibration(calibration, only_tune),
        _release(project, gold_reader),
    ]
    watches = list(project.watches.filter(on=True).order_by("metric"))
    if project.releases.exists():
        steps.append(_watch(watches))
    home = reverse("home", args=[project.slug])
    next_step = next((step for step in steps if step.action), None)
    return {
        "notice": None if workers.any_alive() else workers.NO_WORKER,
        "gold_unread": not read_gold and calibration is not None,
        "alarms": [
            NextStep(why=alarm["sentence"], action="See the watch", url=watch_path(watch))
            for watch in watches
            for alarm in watch.alarms
        ],
        "steps": [
            ShownStep(
                name=step.name,
                state=step.state,
                done=step.done,
                url=f"{home}{step.page}/",
                next=step is next_step,
            )
            for step in steps
        ],
        "next": NextStep(
            why=next_step.state,
            action=next_step.action,
            url=f"{home}{next_step.action_page or next_step.page}/",
        )
        if next_step
        else None,
    }


def _rubric(project: Project) -> Step:
    if rubrics := latest_rubrics(project):
        names = ", ".join(f"{r.spec.name} (version {r.version})" for r in rubrics)
        return Step("Rubric", "rubrics", f"{names}.", True)
    return Step(
        "Rubric", "rubrics", "Nothing says yet what a good answer is.", False, "Write a rubric"
    )


def _cases(count: int) -> Step:
    if count:
        return Step("Cases", "cases", f"{counted(count, 'case')}.", True)
    return Step("Cases", "cases", "There are no cases yet.", False, "Import cases")


def _team(project: Project, complete: int) -> Step:
    size = team(project).count()
    if size >= 2 or complete or project.rounds.filter(reviewers=1).exists():
        return Step("Team", "team", f"{counted(size, 'member')}.", True)
    state = "Two people label more reliably than one. Alone, open a round with one reviewer."
    return Step("Team", "team", state, False, "Invite reviewers")


def _labels(project: Project, totals: Counter[str], counts: queue.Counts) -> Step:
    complete, under = max(
        ((own["complete"], name) for name, own in counts.by_version.items()),
        key=itemgetter(0),
        default=(0, ""),
    )
    under = under if complete and len(counts.by_version) > 1 else ""
    running = project.rounds.exclude(state=Round.State.CLOSED).values_list("pk", flat=True)
    waiting = sum(totals[tallies.wanted(pk)] - totals[tallies.filled(pk)] for pk in running)
    so_far = f"{counted(complete, 'case')} complete{under and f' under {under}'}"
    state = f"{so_far}."
    if waiting:
        state = f"{counted(waiting, 'label')} to come; {so_far}."
        return Step("Labels", "rounds", state, False, "" if complete else "Follow the round")
    if not complete:
        state = "No case has been labelled yet."
        return Step("Labels", "rounds", state, False, "Open a pilot round", "rounds/new")
    if (left := totals[tallies.CASES] - complete) > 0:
        state = f"{so_far}; {left:,} not yet labelled."
        only_a_pilot = project.rounds.count() == 1 and project.rounds.get().is_pilot
        if only_a_pilot and not counts.total["blocking"]:
            return Step("Labels", "rounds", state, False, "Open the main round", "rounds/new")
    return Step("Labels", "rounds", state, True)


def _disputes(project: Project, counts: queue.Counts, complete: int) -> Step:
    if blocking := counts.total["blocking"]:
        disputes = counted(blocking, "dispute") + counts.under_which("blocking")
        state = f"{disputes} {pluralize(blocking, 'holds,hold')} up gold."
        return Step("Disputes", "disputes", state, False, "Rule on them")
    if reported := open_reports(project).count():
        state = f"Reviewers reported {counted(reported, 'case')} as broken."
        return Step("Disputes", "disputes", state, False, "Decide on them", "disputes/reports")
    if asked := counts.total["questions"]:
        state = f"{counted(asked, 'product question')} {pluralize(asked, 'is,are')} open."
        return Step("Disputes", "disputes", state, False)
    state = (
        f"No dispute holds up gold. {counts.total['ruled']:,} ruled." if complete else "None yet."
    )
    return Step("Disputes", "disputes", state, bool(complete))


def _judge(project: Project, only_tune: bool) -> Step:
    judges = latest_judges(project)
    if not judges and (draft := project.pending_judges.order_by("id").first()):
        state = f"{draft.slug} waits for a model to be connected."
        return Step("Judge", "judges", state, False, "See how")
    if not judges:
        its_page = "report" if only_tune else ""
        return Step("Judge", "judges", "There is no judge yet.", False, "Add a judge", its_page)
    if run := project.runs.filter(state=Run.State.RUNNING).order_by("id").last():
        done = run.cached + run.scored + run.unscored
        state = f"Scoring: {done:,} of {run.total:,}."
        return Step("Judge", "judges", state, False, "Follow the run")
    names = ", ".join(map(str, judges))
    if project.runs.exists() or any(judge.kind == "imported" for judge in judges):
        return Step("Judge", "judges", f"{names}.", True)
    return Step("Judge", "judges", f"{names} has scored nothing yet.", False, "Run the judge")


def _calibration(last: Summary | None, only_tune: bool) -> Step:
    if last is None and only_tune:
        state = "The labels so far measure a judge. Verifying one takes new cases."
        return Step("Calibration", "calibration", state, False, "Read the report", "report")
    if last is None:
        state = "No threshold has been chosen yet."
        return Step("Calibration", "calibration", state, False, "Calibrate the judge")
    actions = {
        "unchecked": f"See whether {last.judge} is ready for a check",
        "not-verified": "See what is missing",
        "refuted": "See the cases that it missed",
    }
    state, done = f"{last.judge}: {last.finding}", last.state == "verified"
    action, its_page = actions.get(last.state, ""), f"calibration/of/{last.judge}"
    return Step("Calibration", "calibration", state, done, action, its_page)


def _release(project: Project, gold_reader: GoldReader | None) -> Step:
    metrics = metrics_of(project, gold_reader)
    released = [(row, row["release"]) for row in metrics if row["release"]]
    if revoked := next((release for _, release in released if release["revoked"]), None):
        state = f"Release {revoked['version']} of {revoked['metric']} is verified no more."
        return Step("Release", "releases", state, False, "See why", f"releases/{revoked['metric']}")
    if drifted := [row["metric"] for row, _ in released if row["drifted"]]:
        return Step("Release", "releases", f"{drifted[0]} has drifted.", False, "See the re-check")
    if not released:
        return Step("Release", "releases", "Nothing gates your CI yet.", False, "Make a release")
    names = (f"{r['metric']}: release {last['version']}, {r['stage']}" for r, last in released)
    return Step("Release", "releases", f"{'; '.join(names)}.", True)


def _watch(watches: list[Watch]) -> Step:
    if not watches:
        return Step("Watch", "watch", "Your application's new answers are not watched.", False)
    for watch in watches:
        last = charted(watch_report(watch)["batches"])[-1:]
        if last and last[0]["trouble"]:
            state = f"{last[0]['batch']}: {last[0]['trouble']}"
            return Step("Watch", "watch", state, False, "See the watch")
    state = f"{', '.join(watch.metric for watch in watches)}: on."
    return Step("Watch", "watch", state, not any(watch.alarms for watch in watches))
