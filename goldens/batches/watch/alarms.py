"""Finding, wording and mailing a watch's alarms."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Max, Q, QuerySet

from accounts.members import team
from accounts.models import Role
from goldens.batches.links import batch_path, batches_path
from goldens.batches.report_types import WatchAlarm
from goldens.batches.watch import alarm_thresholds as thresholds
from goldens.models import Release, Watch, WatchedBatch
from goldsmith_core import mail
from goldsmith_core.web.address import absolute
from labeling.models.labels import Label
from metrics.calibration.held_out.refutation import batches_in_words
from metrics.calibration.held_out.verdicts import refutation_on
from metrics.calibration.scored_gold import scored_gold_of
from metrics.judge.engine.hashing import digest
from metrics.runs.models import Run
from metrics.stats import phrases

SUBJECTS = {
    "pass-rate": "quality fell",
    "gold": "quality fell",
    "refuted": "the judge is refuted",
    "stopped": "the watch has stopped",
}


class Counts(NamedTuple):
    batch: int
    name: str
    hits: float
    size: int


class Alarm(NamedTuple):
    kind: str
    sentence: str
    # Of a fall: the ids of the batch at which it began, and of the one at which it was seen.
    began_at: int = 0
    seen_at: int = 0
    batches: Sequence[str] = ()  # the names of those that it is about


def renew_alarms(watch: Watch, release: Release) -> None:
    if (mark := mark_of_alarms(watch, release)) != watch.mark:
        _store(watch, find_alarms(watch, release), mark)


def raise_broken_off(watch: Watch) -> None:
    """The other alarms stay as they were."""
    why = "The watch has stopped: its update broke off. The server's log says why."
    others = [Alarm(**alarm) for alarm in watch.alarms if alarm["kind"] != "stopped"]
    _store(watch, [*others, Alarm("stopped", why)], "")


def shown_alarms(watch: Watch) -> list[WatchAlarm]:
    alarms = (Alarm(**stored) for stored in watch.alarms)
    return [{"kind": a.kind, "sentence": a.sentence, "batches": list(a.batches)} for a in alarms]


def mark_of_alarms(watch: Watch, release: Release) -> str:
    """A digest of what the alarms depend on. Gold of any later batch can refute the judge."""
    rows = watch.batches.order_by("batch").values_list("mark", "trouble", "run", "run__state")
    latest = [
        watch.project.events.aggregate(last=Max("pk")),
        Label.objects.aggregate(last=Max("pk")),
        watch.project.runs.exclude(state=Run.State.RUNNING).count(),
    ]
    return digest([release.pk, list(rows), latest])


def find_alarms(watch: Watch, release: Release) -> list[Alarm]:
    rows = watch.batches.filter(batch__experiment=False).exclude(mark="").order_by("batch")
    refutation = refutation_on(release.calibration, scored_gold_of(release.judge))
    found = [
        _by_the_judge(rows.filter(release=release)),
        _by_the_reviewers(rows, release),
        Alarm("refuted", f"The judge is refuted: {refutation}.", batches=refutation.batches)
        if refutation
        else None,
        _stopped(rows),
    ]
    return [alarm for alarm in found if alarm]


def _store(watch: Watch, alarms: list[Alarm], mark: str) -> None:
    """The mail goes first: a worker that dies in between repeats it, and does not lose it."""
    known = {alarm["kind"]: alarm for alarm in watch.alarms}
    new = [
        alarm
        for alarm in alarms
        if alarm.kind not in known or alarm.began_at > known[alarm.kind]["seen_at"]
    ]
    if new:
        _mail_the_leads(watch, new)
    watch.alarms, watch.mark = [alarm._asdict() for alarm in alarms], mark
    watch.save(update_fields=["alarms", "mark"])


def _by_the_judge(rows: QuerySet[WatchedBatch]) -> Alarm | None:
    counts = [
        Counts(batch, name, each["raw"]["value"] * each["groups"], each["groups"])
        for batch, name, each in rows.values_list("batch", "batch__name", "figures")
        if each["final"] and each["raw"]["value"] is not None
    ]
    if not (fall := _standing_fall(counts, thresholds.fall_in_pass_rate)):
        return None
    usual, fallen, seen_at = fall
    before, after = (phrases.percent(hits / of) for hits, of in map(_total, (usual, fallen)))
    sentence = (
        f"Quality fell by more than chance, in the judge's opinion: it passes {after} of "
        f"{_names(fallen)}, against {before} before."
    )
    return Alarm("pass-rate", sentence, fallen[0].batch, seen_at, [each.name for each in fallen])


def _by_the_reviewers(rows: QuerySet[WatchedBatch], release: Release) -> Alarm | None:
    rubric = release.judge.rubric.labels_version_id
    rows = rows.filter(Q(release__judge__rubric=rubric) | Q(release__judge__rubric__rewords=rubric))
    counts = [
        Counts(batch, name, sample["good"], sample["good"] + sample["bad"])
        for batch, name, each in rows.values_list("batch", "batch__name", "figures")
        if (sample := each["sample"])
    ]
    if not (fall := _standing_fall(counts, thresholds.fall_in_samples)):
        return None
    usual, fallen, seen_at = fall
    before, after = ("{:,} of {:,}".format(*_total(part)) for part in (usual, fallen))
    sentence = (
        f"Quality fell by more than chance, by the reviewers' labels: {after} sampled answers of "
        f"{_names(fallen)} are acceptable, against {before} before."
    )
    return Alarm("gold", sentence, fallen[0].batch, seen_at, [each.name for each in fallen])


def _standing_fall(
    counts: list[Counts], test: thresholds.FallTest
) -> tuple[list[Counts], list[Counts], int] | None:
    """The usual batches, the fallen ones, and the id of the one at which the fall was seen."""
    counts = counts[-thresholds.REMEMBERED :]
    falls = thresholds.falls([c.hits for c in counts], [c.size for c in counts], test)
    if not (fall := next(iter(deque(falls, maxlen=1)), None)):
        return None
    usual, fallen = ([counts[at] for at in part] for part in (fall.usual, fall.fallen))
    return usual, fallen, counts[fall.seen_at].batch


def _stopped(rows: QuerySet[WatchedBatch]) -> Alarm | None:
    """Goes by the latest batch that the watch has finished with, or given up on."""
    tried = rows.filter(cases_taken_up__gt=0).exclude(run__state=Run.State.RUNNING)
    row = tried.select_related("batch", "run").last()
    if row and (why := _why_stopped(row)):
        return Alarm(
            "stopped", f"The watch has stopped at {row.batch}. {why}", batches=[row.batch.name]
        )
    return None


def _why_stopped(row: WatchedBatch) -> str:
    """A run that spent its budget, or lost a few calls, has done what the watch needs."""
    figures, run = row.figures, row.run
    if row.trouble and not (figures["all_decided"] and figures["sample"]):
        return row.trouble
    if run is None or run.state == Run.State.CANCELLED:
        return ""
    if figures["all_decided"]:
        if 2 * figures["unscored"] <= figures["cases"]:
            return ""
        return f"The judge gave no score to {figures['unscored']:,} of {figures['cases']:,} cases."
    decided = run.cached + run.scored + run.unscored
    is_spent = run.budget is not None and run.spent + run.dearest > run.budget
    lost_a_few = decided + run.failed == run.total and run.failed < decided
    return "" if is_spent or lost_a_few else run.why


def _total(counts: Sequence[Counts]) -> tuple[float, int]:
    return sum(each.hits for each in counts), sum(each.size for each in counts)


def _names(counts: Sequence[Counts]) -> str:
    return batches_in_words([each.name for each in counts])


def watch_path(watch: Watch) -> str:
    return batches_path(watch.project, watch.metric)


def alarm_path(watch: Watch, alarm: WatchAlarm) -> str:
    """The page of the latest batch that the alarm is about."""
    if not alarm["batches"]:
        return watch_path(watch)
    return batch_path(watch.project, watch.metric, alarm["batches"][-1])


def _mail_the_leads(watch: Watch, alarms: list[Alarm]) -> None:
    subject = f"{watch.project.slug}, {watch.metric}: {SUBJECTS[alarms[0].kind]}"
    links = [
        f"{name or '(no name)'}: {absolute(batch_path(watch.project, watch.metric, name))}"
        for name in dict.fromkeys(name for alarm in alarms for name in alarm.batches)
    ]
    links.append(f"All batches: {absolute(watch_path(watch))}")
    body = "\n\n".join([*(alarm.sentence for alarm in alarms), "\n".join(links)])
    for lead in team(watch.project).filter(role=Role.LEAD):
        mail.send(lead.user.email, subject, body)
