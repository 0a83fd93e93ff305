"""Making, exporting and withdrawing releases."""

import hmac
from collections import defaultdict
from collections.abc import Iterator, Sequence
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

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
from goldens.releases.provisional import acceptance_for, why_not_provisional
from goldens.releases.status import AFTER_DRIFT, drifted, releases_of
from goldens.runtime.obstacles import why_it_cannot_judge
from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Conflict, Refused
from goldsmith_core.yaml_definitions import validated
from labeling.models.cases import Split, erased_cases
from labeling.review.answers import current_answers
from labeling.review.exposure import expose
from metrics.calibration.calibrations import keep_threshold
from metrics.calibration.models import Acceptance
from metrics.calibration.overview import calibrated_versions
from metrics.calibration.scored_gold import ScoredGoldSet, scored_gold_of
from metrics.calibration.staleness import changes_of_version
from metrics.judge.judges import find_judge
from metrics.judge.models import Judge
from metrics.report.calibration_report import evidence as evidence_of
from metrics.report.result import JudgeResult

MOST_JUDGES, LONGEST_NAME = 20, 200


class Draft(NamedTuple):
    """A release that is ready to store. One that is stored already has no `archive`."""

    release: Release
    archive: bytes | None = None
    acceptance: Acceptance | None = None


def make_release(judge: Judge, actor: User | None, **asked: Any) -> Release:
    return make_releases([judge], actor, **asked)[0]


def make_releases(
    judges: Sequence[Judge],
    actor: User | None,
    *,
    reason: str = "",
    provisional: bool = False,
    accepted_by: str = "",
    **asked: Any,
) -> list[Release]:
    """Release each judge's current calibration, all or none. If nothing has changed for a judge,
    it keeps its last release.

    Options missing from `asked` keep their values from each judge's last release.
    """
    if not 0 < len(judges) <= MOST_JUDGES:
        raise Refused(f"A release holds 1 to {MOST_JUDGES} judges.")
    if len({judge.slug for judge in judges}) < len(judges):
        raise Refused("A release holds one version of each judge.")
    if len(accepted_by) > LONGEST_NAME or not accepted_by.isprintable():
        raise Refused(f"Name who accepts in one line of at most {LONGEST_NAME} characters.")
    results = [JudgeResult(scored_gold_of(judge)) for judge in judges]
    for result in results:
        _check_releasable(result, provisional=provisional)
    drafts = []
    for result in results:
        current = _calibrated(result, actor) if provisional else result
        acceptance = acceptance_for(current, actor, accepted_by.strip(), accept=provisional)
        try:
            with TemporaryFile() as spool:
                must_judge = provisional or len(judges) > 1
                drafts.append(
                    _draft(current, acceptance, actor, reason, asked, spool, must_judge=must_judge)
                )
        except Refused as refusal:
            if len(judges) == 1:
                raise
            raise Refused(f"{result.judge.slug}: {refusal}") from refusal
    with transaction.atomic():
        return [_store(draft, actor) for draft in drafts]


def _check_releasable(result: JudgeResult, *, provisional: bool) -> None:
    judge = result.judge
    if judge.is_proposal:
        raise Refused(f"{judge} is a proposal. Accept it, and release the version that it becomes.")
    if result.calibration is None and not provisional:
        others = " or ".join(map(str, calibrated_versions(judge)))
        instead = f", or release {others}" if others else ""
        raise Refused(
            f"{judge} has no threshold yet. Calibrate it first{instead}. Or accept what was "
            "measured, and release it provisionally (--provisional)."
        )
    if provisional and result.state != "verified" and (why := why_not_provisional(result)):
        raise Refused(f"{judge.slug} cannot be released provisionally: {why}.")
    if stages.stage_of(judge.project, judge.slug) == Stage.RETIRED:
        raise Refused(f"{judge.slug} is retired. Move it to another stage first.")


def _calibrated(result: JudgeResult, actor: User | None) -> JudgeResult:
    """With today's gold and the threshold in use on record."""
    if result.state == "verified" or (
        result.calibration and changes_of_version(result.calibration)
    ):
        return result
    if keep_threshold(result.scored_gold, result.limits, actor) == result.calibration:
        return result
    _check_releasable(now := JudgeResult(result.scored_gold), provisional=True)
    return now


def _draft(
    result: JudgeResult,
    acceptance: Acceptance | None,
    actor: User | None,
    reason: str,
    asked: dict[str, Any],
    spool: IO[bytes],
    *,
    must_judge: bool,
) -> Draft:
    judge, calibration, scored_gold = result.judge, result.calibration, result.scored_gold
    assert calibration
    project = judge.project
    last, evidence = releases_of(project, judge.slug).last(), evidence_of(calibration)
    drift = drifted(judge)
    if changes := [*evidence["stale"], *drift]:
        remedy = AFTER_DRIFT if drift else "Calibrate again."
        if acceptance and not (drift or changes_of_version(calibration)):
            remedy = "Accept today's figures, and release it provisionally again (--provisional)."
        earlier = f" Release {last.version} can still be exported by its number." if last else ""
        raise Refused(f"The calibration is stale: {'; '.join(changes)}. {remedy}{earlier}")
    terms = validated(ReleaseOptions, (last.terms if last else {}) | asked)
    goldens = GoldensOnDisk(spool, _goldens(scored_gold, terms))
    if last and last.cases != list(goldens.names) and "application_version" not in asked:
        # New goldens may well come from a newer application.
        terms = terms.model_copy(update={"application_version": ""})
    regressions = regression_goldens(project, judge.slug)
    plan = plan_of(calibration, scored_gold, goldens, terms, regressions)
    if must_judge and (obstacle := why_it_cannot_judge(plan)):
        raise Refused(obstacle)
    without_gold = project.cases.filter(pk__in=regressions - goldens.names.keys(), erased_at=None)
    dropped = sorted(without_gold.values_list("key", flat=True))
    contract, card = (
        contract_of(calibration, evidence, plan, terms, acceptance),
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
        return Draft(last)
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
    return Draft(release, release_archive.archive_from(contract, goldens, plan, card), acceptance)


def _store(draft: Draft, actor: User | None) -> Release:
    release, archive, acceptance = draft
    if archive is None:
        return release
    project = release.project
    lock_project(project)
    erased = erased_cases(project.pk).values_list("pk", flat=True)
    taken = releases_of(project, release.metric).filter(version=release.version).exists()
    if taken or not set(erased).isdisjoint(release.cases):
        raise Conflict("The project changed while this release was made. Try again.")
    if acceptance and not acceptance.pk:
        acceptance.save()
        audit.record(
            project,
            actor,
            "accepted a judge's error rates",
            f"{release.judge}: {acceptance.measured}",
        )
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
            f"Release {release.version} held a case or a name that has been erased. Make a new one."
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
    _withdraw(holding)


def withdraw_those_naming(project: Project, names: Sequence[str], alias: str) -> None:
    """For a person's erasure: a provisional release says who accepted it."""
    accepted = Acceptance._base_manager.filter(calibration__judge__project=project)
    accepted.filter(name__in=names).update(name=alias)
    for pk, contract in project.releases.values_list("pk", "contract"):
        calibration = contract["calibration"]
        if (name := calibration.get("provisional", {}).get("by")) in names:
            calibration["verdict"] = calibration["verdict"].replace(f"by {name}", f"by {alias}", 1)
            calibration["provisional"]["by"] = alias
            Release._base_manager.filter(pk=pk).update(contract=contract)
            _withdraw([pk])


def _withdraw(holding: Sequence[int]) -> None:
    Release._base_manager.filter(pk__in=holding).update(archive=b"", withdrawn=True)
    ArchivePart.objects.filter(release__in=holding).delete()
