"""Making, exporting and withdrawing releases."""

import hmac
from collections import defaultdict
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO, Any

from django.db import transaction
from django.db.models import Q

from accounts import audit
from accounts.models import Project, User
from accounts.projects import lock_project
from goldens import stages
from goldens.batches.regressions import regression_goldens
from goldens.dataset import golden, provenance
from goldens.models import ArchivePart, Release, Stage
from goldens.release_folder import archive as release_archive
from goldens.release_folder.cautions import cautions_about
from goldens.release_folder.contract import contract_of
from goldens.release_folder.forecast import forecast_of
from goldens.release_folder.goldens_on_disk import GoldensOnDisk
from goldens.release_folder.judge_file import plan_of
from goldens.release_folder.lock import long_digest
from goldens.release_folder.metric_card import card_of
from goldens.releases.options import ReleaseOptions
from goldens.releases.status import AFTER_DRIFT, drifted, releases_of
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Conflict, Refused
from goldsmith_core.yaml_definitions import validated
from labeling.models.cases import Split, erased_cases
from labeling.review.answers import current_answers
from labeling.review.exposure import expose
from metrics.calibration.calibrations import current_calibration
from metrics.calibration.overview import calibrated_versions
from metrics.calibration.scored_gold import ScoredGoldSet, scored_gold_of
from metrics.judge.judges import find_judge
from metrics.judge.models import Judge
from metrics.report.calibration_report import evidence as evidence_of


def make_release(judge: Judge, actor: User | None, *, reason: str = "", **asked: Any) -> Release:
    """Release the judge's current calibration. If nothing has changed, return the last release.

    Options missing from `asked` keep their values from the last release.
    """
    with TemporaryFile() as spool:
        return _make(judge, actor, reason, asked, spool)


def _make(
    judge: Judge, actor: User | None, reason: str, asked: dict[str, Any], spool: IO[bytes]
) -> Release:
    project, calibration = judge.project, current_calibration(judge)
    if judge.is_proposal:
        raise Refused(f"{judge} is a proposal. Accept it, and release the version that it becomes.")
    if calibration is None:
        others = " or ".join(map(str, calibrated_versions(judge)))
        instead = f", or release {others}" if others else ""
        raise Refused(f"{judge} has no threshold yet. Calibrate it first{instead}.")
    if stages.stage_of(project, judge.slug) == Stage.RETIRED:
        raise Refused(f"{judge.slug} is retired. Move it to another stage first.")
    last, scored_gold, evidence = (
        releases_of(project, judge.slug).last(),
        scored_gold_of(judge),
        evidence_of(calibration),
    )
    drift = drifted(judge)
    if changes := [*evidence["stale"], *drift]:
        remedy = AFTER_DRIFT if drift else "Calibrate again."
        earlier = f" Release {last.version} can still be exported by its number." if last else ""
        raise Refused(f"The calibration is stale: {'; '.join(changes)}. {remedy}{earlier}")
    terms = validated(ReleaseOptions, (last.terms if last else {}) | asked)
    goldens = GoldensOnDisk(spool, _goldens(scored_gold, terms))
    if last and last.cases != list(goldens.names) and "application_version" not in asked:
        # New goldens may well come from a newer application.
        terms = terms.model_copy(update={"application_version": ""})
    regressions = regression_goldens(project, judge.slug)
    plan = plan_of(calibration, scored_gold, goldens, terms, regressions)
    without_gold = project.cases.filter(pk__in=regressions - goldens.names.keys(), erased_at=None)
    dropped = sorted(without_gold.values_list("key", flat=True))
    contract, card = (
        contract_of(calibration, evidence, plan, terms),
        card_of(calibration, scored_gold, evidence),
    )
    # With the test's code, so that releasing again after an upgrade brings the new test.
    fingerprint = long_digest(
        contract,
        goldens,
        plan,
        card["stability"],
        card["bias"],
        release_archive.code_files(),
        *dropped,
    )
    if last and last.fingerprint == fingerprint and not last.withdrawn:
        return last
    if last and last.contract["threshold"] != calibration.threshold and not reason.strip():
        raise Refused(
            f"The threshold moves from {last.contract['threshold']:g} to {calibration.threshold:g}."
            " That changes what passes in CI, so give a reason."
        )
    contract |= {"dataset_version": last.version + 1 if last else 1, "reason": reason.strip()}
    # Kept out of the fingerprint, because the mean cost changes with each case that is scored.
    contract["forecast"] = forecast_of(plan, card["cost"])
    contract["cautions"] = cautions_about(plan, dropped)
    release = Release(
        project=project,
        metric=judge.slug,
        version=contract["dataset_version"],
        judge=judge,
        calibration=calibration,
        terms=terms.model_dump(),
        contract=contract,
        fingerprint=fingerprint,
        cases=list(goldens.names),
        reason=reason.strip(),
        actor=actor,
    )
    return _store(release, release_archive.archive_from(contract, goldens, plan, card), actor)


@transaction.atomic
def _store(release: Release, archive: bytes, actor: User | None) -> Release:
    project = release.project
    lock_project(project)
    erased = erased_cases(project.pk).values_list("pk", flat=True)
    taken = releases_of(project, release.metric).filter(version=release.version).exists()
    if taken or not set(erased).isdisjoint(release.cases):
        raise Conflict("The project changed while this release was made. Try again.")
    size = ArchivePart.BYTES
    release.archive = archive[:size]
    release.save()
    for start in range(size, len(archive), size):
        release.parts.create(data=archive[start : start + size])
    audit.record(project, actor, "made a release", str(release))
    stages.step_down_if_unfit(release, actor)
    return release


def _goldens(
    scored_gold: ScoredGoldSet, terms: ReleaseOptions
) -> Iterator[tuple[int, dict[str, Any]]]:
    """A monitor case is a golden only if a lead added or named it.

    Otherwise every week's sample and every experiment would grow the test and move its baseline.
    """
    rubric, gold = scored_gold.gold_set.rubric, scored_gold.gold_set.gold
    labels = defaultdict(list)
    for answer in current_answers(rubric):
        label = {"reviewer": _pseudonym(rubric.project, answer.reviewer)}
        labels[answer.case_id].append(label | {"band": rubric.spec.name_of(answer.band)})
    kept = regression_goldens(rubric.project, scored_gold.judge.slug)
    named = {*terms.must_pass, *terms.merge_gate}
    for chunk in chunks(gold):
        cases = rubric.project.cases.filter(pk__in=chunk, erased_at=None)
        for case in cases.order_by("id").iterator():
            if case.split == Split.MONITOR and case.pk not in kept and case.key not in named:
                continue
            given = sorted(labels[case.pk], key=lambda label: str(label["reviewer"]))
            marks = {"labels": given} | ({"regression": True} if case.pk in kept else {})
            yield case.pk, golden(case, provenance(rubric, gold[case.pk]) | marks)


def _pseudonym(project: Project, name: str) -> str:
    return f"reviewer-{hmac.digest(project.key.encode(), name.encode(), 'sha256').hex()[:6]}"


def find_release(project: Project, judge: str, version: int) -> Release:
    """`judge` is a judge's id, with or without its version: "helpful" or "helpful@2"."""
    metric = find_judge(project, judge).slug
    if release := releases_of(project, metric).filter(version=version).first():
        return release
    raise Refused(f"{metric} has no release {version}.")


def archive_of(release: Release) -> bytes:
    if release.withdrawn:
        raise Refused(
            f"Release {release.version} held a case that has been erased. Make a new one."
        )
    return release.whole_archive()


def export_release(release: Release, viewer: User | None) -> bytes:
    """The zip. It has gold and the judge's verdicts, so the viewer is exposed to its cases."""
    archive = archive_of(release)
    expose(viewer, release.judge.rubric, release.cases)
    audit.record(release.project, viewer, "exported a release", str(release))
    return archive


def withdraw_those_holding(project: Project, case_id: int) -> None:
    """For an erasure: empty the stored folder of each release that has this case."""
    holding = [pk for pk, cases in project.releases.values_list("pk", "cases") if case_id in cases]
    quoting = Q(judge__examples__case=case_id) | Q(judge__members__examples__case=case_id)
    holding += project.releases.filter(quoting).values_list("pk", flat=True)
    Release._base_manager.filter(pk__in=holding).update(archive=b"", withdrawn=True)
    ArchivePart.objects.filter(release__in=holding).delete()
