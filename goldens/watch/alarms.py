"""Wording and mailing a watch's alarms."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet
from django.urls import reverse

from accounts.members import team
from accounts.models import Role
from goldens.models import Release, Watch, WatchedBatch
from goldens.watch.alarm_thresholds import REMEMBERED, fall_in_pass_rate, fall_in_samples
from goldens.watch.report_types import WatchAlarm
from goldsmith_core import mail
from goldsmith_core.web.address import absolute
from metrics.calibration.held_out.refutation import batches_in_words
from metrics.calibration.held_out.verdicts import refutation_of_a_met_check
from metrics.calibration.scored_gold import scored_gold_of
from metrics.stats import phrases

# A batch's name, its hits, and how many they are out of.
Counts = tuple[str, float, int]


def renew_alarms(watch: Watch, release: Release) -> None:
    rows = watch.batches.exclude(treatment=WatchedBatch.Treatment.LEFT_OUT).order_by("batch")
    refutation = refutation_of_a_met_check(release.calibration, scored_gold_of(release.judge))
    found: list[WatchAlarm] = [
        {"kind": "pass-rate", "sentence": _by_the_judge(rows.filter(release=release))},
        {"kind": "gold", "sentence": _by_the_reviewers(rows, release)},
        {"kind": "refuted", "sentence": f"The judge is refuted: {refutation}." * bool(refutation)},
    ]
    known = {alarm["kind"] for alarm in watch.alarms}
    watch.alarms = [alarm for alarm in found if alarm["sentence"]]
    watch.save(update_fields=["alarms"])
    if new := [alarm for alarm in watch.alarms if alarm["kind"] not in known]:
        _mail_the_leads(watch, new)


def _by_the_judge(rows: QuerySet[WatchedBatch]) -> str:
    counts = [
        (name, each["raw"]["value"] * each["groups"], each["groups"])
        for name, each in rows.values_list("batch__name", "figures")
        if each and each["final"] and each["raw"]["value"] is not None
    ][-REMEMBERED:]
    rates, groups = [hits / of for _, hits, of in counts], [of for _, _, of in counts]
    if (start := fall_in_pass_rate(rates, groups)) is None:
        return ""
    before, after = (hits / of for hits, of in map(_total, (counts[:start], counts[start:])))
    return (
        f"Quality fell by more than chance, in the judge's opinion: it passes "
        f"{phrases.percent(after)} of {_names(counts[start:])}, against "
        f"{phrases.percent(before)} before."
    )


def _by_the_reviewers(rows: QuerySet[WatchedBatch], release: Release) -> str:
    rubric = release.judge.rubric.labels_version_id
    same_rubric = Q(release__judge__rubric=rubric) | Q(release__judge__rubric__rewords=rubric)
    counts = [
        (name, sample["good"], sample["good"] + sample["bad"])
        for name, each in rows.filter(same_rubric).values_list("batch__name", "figures")
        if (sample := each.get("sample"))
    ][-REMEMBERED:]
    start = fall_in_samples([good for _, good, _ in counts], [of for _, _, of in counts])
    if start is None:
        return ""
    before, after = ("{:,} of {:,}".format(*_total(c)) for c in (counts[:start], counts[start:]))
    return (
        f"Quality fell by more than chance, by the reviewers' labels: {after} sampled answers of "
        f"{_names(counts[start:])} are acceptable, against {before} before."
    )


def _total(counts: Sequence[Counts]) -> tuple[float, int]:
    return sum(hits for _, hits, _ in counts), sum(of for _, _, of in counts)


def _names(counts: Sequence[Counts]) -> str:
    return batches_in_words([name for name, _, _ in counts])


def watch_path(watch: Watch) -> str:
    return f"{reverse('watch', args=[watch.project.slug])}?judge={watch.metric}"


def _mail_the_leads(watch: Watch, alarms: list[WatchAlarm]) -> None:
    what = "the judge is refuted" if alarms[0]["kind"] == "refuted" else "quality fell"
    body = "\n\n".join([*(alarm["sentence"] for alarm in alarms), absolute(watch_path(watch))])
    for lead in team(watch.project).filter(role=Role.LEAD):
        mail.send(lead.user.email, f"{watch.project.slug}, {watch.metric}: {what}", body)
