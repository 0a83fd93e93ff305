"""Building the definition that the engine runs from a judge's spec, its rubric and its policy."""

import pkgutil
import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from goldsmith_core.errors import Refused
from labeling.rubrics.spec import RubricSpec
from metrics.judge.engine.definition import JudgeDefinition, Plugin, ScoreBand, describe_plugin
from metrics.judge.models import Judge, OwnMetric, Policy
from metrics.judge.spec import BUILT_IN, ID, JudgeSpec

DEEPEVAL = version("deepeval")
NEEDS = {
    "faithfulness": {"input", "actual_output", "retrieval_context"},
    "answer_relevancy": {"input", "actual_output"},
}


def define(
    spec: JudgeSpec, rubric: RubricSpec, policy: Policy, briefing: Sequence[str] = ()
) -> JudgeDefinition:
    """`briefing` follows a GEval judge's own steps."""
    _check_fields(spec, rubric)
    return JudgeDefinition(
        name=rubric.id,
        model=policy.as_model(),
        fields=rubric.required_fields,
        turn_fields=rubric.optional_fields,
        vetoes=spec.vetoes,
        deepeval=DEEPEVAL,
        **_metric(spec, rubric, briefing),
    )


def outdated(judge: Judge) -> list[str]:
    """What has changed since the judge was added, so that it can no longer be run as it is."""
    if judge.kind == Judge.Kind.PANEL:
        return sorted({change for member in judge.members.all() for change in outdated(member)})
    if judge.policy is None:
        return []
    then, now = judge.definition.model, judge.policy.as_model()
    changes = [
        f"the connection {judge.policy.name} has another {name.replace('name', 'model')}"
        for name, value in then
        if value != getattr(now, name) and name != "sends"  # a judge keeps its own
    ]
    changes += [
        f"the case {key}, one of its examples, was erased" for key in judge.erased_examples()
    ]
    if judge.definition.deepeval != DEEPEVAL:
        changes.append(f"DeepEval went from {judge.definition.deepeval} to {DEEPEVAL}")
    if judge.definition.plugin and judge.definition.plugin != _plugin(judge.spec.metric):
        changes.append(f"the metric {judge.spec.metric} was registered again with other code")
    return changes


def _metric(spec: JudgeSpec, rubric: RubricSpec, briefing: Sequence[str]) -> dict[str, Any]:
    if spec.metric == "geval":
        return {
            "steps": [*spec.steps, *([_pass_line(rubric)] if spec.strict else []), *briefing],
            "bands": [
                ScoreBand(scores=band.scores, outcome=band.description) for band in rubric.bands
            ],
            "strict": spec.strict,
        }
    if spec.metric in BUILT_IN:
        return {"metric": spec.metric, "dag": spec.dag.for_deepeval() if spec.dag else None}
    return {"metric": "plugin", "plugin": _plugin(spec.metric)}


def _pass_line(rubric: RubricSpec) -> str:
    """Strict mode leaves the bands out of the prompt, so a step has to say where the line is."""
    described = [f'"{band.description}"' for band in rubric.bands]
    top = 10 if "turns" in rubric.fields else 1
    return (
        f"Give the score {top} if this is true of it: {' or '.join(described[rubric.pass_line :])} "
        f"Give the score 0 if this is: {' or '.join(described[: rubric.pass_line])} "
        "Give no other score."
    )


def _plugin(name: str) -> Plugin:
    if own := OwnMetric.objects.filter(name=name).first():
        return Plugin(path=own.path, digest=own.digest)
    known = [*BUILT_IN, *OwnMetric.objects.order_by("name").values_list("name", flat=True)]
    raise Refused(
        f"There is no metric {name!r}. Metrics: {', '.join(known)}. "
        "The operator adds a team's own with `goldsmith judge register`."
    )


def _check_fields(spec: JudgeSpec, rubric: RubricSpec) -> None:
    if "turns" in rubric.fields and spec.metric in (*NEEDS, "dag"):
        raise Refused(f"{rubric.id} is about conversations, which {spec.metric} cannot judge.")
    needed = spec.dag.fields_read if spec.dag else NEEDS.get(spec.metric, set())
    if hidden := needed - set(rubric.fields):
        raise Refused(
            f"{spec.metric} reads {', '.join(sorted(hidden))}, which the rubric {rubric.id} does "
            "not show. A judge sees the fields that reviewers see."
        )


def register_metric(name: str, path: str) -> OwnMetric:
    name = name.lower()
    if not re.fullmatch(ID, name) or name in BUILT_IN:
        raise Refused(
            f"{name!r} cannot name a metric: use letters, digits, - and _, and a new name."
        )
    try:
        plugin = describe_plugin(path)
        if not callable(pkgutil.resolve_name(path)):
            raise TypeError("it is not a class or a function")
    except Exception as error:
        raise Refused(
            f"{path} cannot be loaded ({error}). Give package.module:Class, installed where the "
            "workers run."
        ) from None
    return OwnMetric.objects.update_or_create(plugin.model_dump(), name=name)[0]
