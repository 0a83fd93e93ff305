"""contract.yaml: what a release promises, for people and for the gate."""

from datetime import UTC, datetime
from typing import Any

from goldens.models import Recheck
from goldens.release_folder.judge_file import baseline_of
from goldens.releases.options import ReleaseOptions
from goldens.releases.provisional import accepted_in_words, in_contract
from metrics.calibration.models import Acceptance, Calibration
from metrics.judge.definitions import DEEPEVAL
from metrics.judge.engine.hashing import digest
from metrics.judge.models import Judge
from metrics.judge.policies import key_variable
from metrics.runs.scores import scorers

FIGURES = ("verified", "verdict", "limits", "limits_raised_from", "check", "tune", "held_out")


def contract_of(
    calibration: Calibration,
    evidence: dict[str, Any],
    plan: dict[str, Any],
    terms: ReleaseOptions,
    acceptance: Acceptance | None,
) -> dict[str, Any]:
    """The caller fills in `dataset_version`, which is the release's number."""
    judge, spec = calibration.judge, calibration.judge.rubric.spec
    policies = [_policy(each) for each in scorers(judge)]
    figures = {name: evidence[name] for name in FIGURES}
    if acceptance:
        accepted = in_contract(acceptance)
        figures |= {
            "provisional": accepted,
            "verdict": f"Provisional. {accepted_in_words(accepted)}",
        }
    if evidence["state"] == "refuted":
        figures["refuted"] = True
    return {
        "metric_id": judge.slug,
        "metric_version": judge.version,
        "deepeval_api": DEEPEVAL,
        "judge_policy": policies if judge.kind == Judge.Kind.PANEL else policies[0],
        "judge_hash": judge.hash,
        "steps_hash": digest([_instructions(member["definition"]) for member in plan["members"]]),
        "rubric_id": spec.id,
        "rubric_version": judge.rubric.version,
        "threshold": calibration.threshold,
        "dataset_version": None,
        "application_version": terms.application_version or "unspecified",
        "owner": spec.owner or "unspecified",
        "baseline_pass_rate": baseline_of(plan),
        "on_judge_error": terms.on_judge_error,
        "max_age_days": terms.max_age_days,
        "must_pass": terms.must_pass,
        "merge_gate": terms.merge_gate,
        "merge_size": terms.merge_size,
        "calibration": _dates(calibration) | figures,
    }


def _instructions(definition: dict[str, Any]) -> Any:
    return definition.get("prompt") or definition["steps"]


def _policy(judge: Judge) -> dict[str, Any]:
    if judge.policy is None:
        return {"name": "imported scores"}
    if judge.kind == Judge.Kind.FUNCTION and judge.definition.plugin:
        return {"name": judge.policy.name, "function": judge.definition.plugin.path}
    model = judge.definition.model.model_dump(exclude_defaults=True)
    named = {"name": judge.policy.name, "model": model.pop("name"), **model}
    return named | {
        "temperature": judge.definition.model.temperature,
        "key_env": key_variable(judge),
    }


def _dates(calibration: Calibration) -> dict[str, str]:
    """Dated by the check, if there was one, so that calibrating again does not reset the age."""
    check = calibration.held_out
    if check and check.repeats and check.repeats.judge.hash == check.judge.hash:
        check = check.repeats  # another version with the same definition reuses its scores
    made = (check or calibration).created_at
    steady = Recheck.objects.filter(release__judge=calibration.judge, state=Recheck.State.STEADY)
    confirmed = max([made, *steady.values_list("created_at", flat=True)])
    return {"date": _day(made), "confirmed_on": _day(confirmed)}


def _day(moment: datetime) -> str:
    return moment.astimezone(UTC).date().isoformat()
