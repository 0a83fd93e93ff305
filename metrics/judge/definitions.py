"""Building the definition that the engine runs from a judge's spec, its rubric and its policy."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from goldsmith_core.errors import Refused
from labeling.rubrics.spec import RubricSpec
from metrics.judge.engine.definition import JudgeDefinition, Plugin, ScoreBand
from metrics.judge.engine.prompts import field_named, placeholders
from metrics.judge.models import Judge, OwnMetric, Policy
from metrics.judge.own_metrics import ALL_FIELDS, has_changed
from metrics.judge.policies import find_policy
from metrics.judge.spec import BUILT_IN, HOW_TO_READ, JudgeSpec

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
    fields: dict[str, Any] = {
        "fields": rubric.required_fields,
        "turn_fields": rubric.optional_fields,
    }
    return JudgeDefinition(
        name=rubric.id,
        model=policy.as_model(),
        vetoes=spec.vetoes,
        deepeval=DEEPEVAL,
        **fields | _metric(spec, rubric, briefing),
    )


def needs_a_model(spec: JudgeSpec) -> bool:
    return not spec.panel and (spec.metric in BUILT_IN or not _own(spec.metric).parameters)


def policy_for(spec: JudgeSpec) -> Policy:
    if needs_a_model(spec):
        return find_policy(spec.policy)
    if spec.policy:
        raise Refused(f"{spec.metric} is a function, which is given no model. Leave out policy.")
    return Policy.for_functions()


def folder_of(judge: Judge) -> str:
    """Where a judge's function is imported from. It is in no hash: CI has it somewhere else."""
    return _own(judge.spec.metric).folder if judge.kind == Judge.Kind.FUNCTION else ""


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
    if plugin := judge.definition.plugin:
        own = _own(judge.spec.metric)
        if plugin != _plugin(own):
            changes.append(f"the metric {own.name} was registered again with other code")
        elif has_changed(own):
            again = f"goldsmith judge register {own.name} {own.path}"
            changes.append(f"the source of {own.path} has changed (first repeat `{again}`)")
    return changes


def _metric(spec: JudgeSpec, rubric: RubricSpec, briefing: Sequence[str]) -> dict[str, Any]:
    if spec.prompt:
        return _prompt(spec, rubric)
    if spec.metric == "geval":
        return {
            "steps": [*spec.steps, *([_pass_line(rubric)] if spec.strict else []), *briefing],
            "bands": [
                ScoreBand(scores=band.scores, outcome=band.description) for band in rubric.bands
            ],
            "strict": spec.strict,
        }
    if not needs_a_model(spec):
        return _function(spec, rubric, _own(spec.metric))
    if given := sorted(HOW_TO_READ & spec.as_data().keys()):
        raise Refused(f"Leave out {', '.join(given)}: {spec.metric} gives its own score.")
    if spec.metric in BUILT_IN:
        return {"metric": spec.metric, "dag": spec.dag.for_deepeval() if spec.dag else None}
    return {"metric": "plugin", "plugin": _plugin(_own(spec.metric))}


def _prompt(spec: JudgeSpec, rubric: RubricSpec) -> dict[str, Any]:
    names = placeholders(message.content for message in spec.prompt)
    unknown = [f"{{{name}}}" for name in names if field_named(name) not in rubric.fields]
    if unknown or not names:
        known = ", ".join(f"{{{field}}}" for field in rubric.fields)
        problem = ", ".join(unknown) or "no placeholder, so every case would get the same text"
        raise Refused(
            f"The prompt of {spec.id} has {problem}. A placeholder names a field that the rubric "
            f"{rubric.id} shows: {known}."
        )
    return _reading(rubric, set(map(field_named, names))) | {
        "metric": "prompt",
        "prompt": [message.model_dump() for message in spec.prompt],
        "choices": spec.choices or None,
        "scale": spec.scale,
        "json_field": spec.json_field or None,
    }


def _function(spec: JudgeSpec, rubric: RubricSpec, own: OwnMetric) -> dict[str, Any]:
    if spec.json_field:
        raise Refused("Leave out json_field: that goes with a prompt.")
    named = {name: field_named(name) for name in sorted(own.parameters)}
    arguments = {name: field for name, field in named.items() if field in rubric.fields}
    if ALL_FIELDS in named:
        arguments |= {field: field for field in rubric.fields if field not in arguments.values()}
    hidden = [name for name in named if own.parameters[name] and name not in arguments]
    if hidden or not arguments:
        raise Refused(
            f"{own.path} takes {', '.join(hidden or named)}, which the rubric {rubric.id} does not "
            "show. A judge sees the fields that reviewers see."
        )
    return _reading(rubric, set(arguments.values())) | {
        "metric": "function",
        "plugin": _plugin(own),
        "arguments": arguments,
        "choices": spec.choices or _usual_choices(rubric),
        "scale": spec.scale,
    }


def _usual_choices(rubric: RubricSpec) -> dict[str, float]:
    """Pass, fail, and the rubric's bands. A band named by a number would hide that score."""
    scores = [0, *(sum(band.scores) / 20 for band in rubric.bands[1:-1]), 1]
    bands = zip((band.name.casefold() for band in rubric.bands), scores, strict=True)
    return {"pass": 1, "fail": 0} | {name: score for name, score in bands if not name.isdigit()}


def _reading(rubric: RubricSpec, used: set[str]) -> dict[str, Any]:
    """A case may lack a field that the judge does not use."""
    return {
        "fields": [field for field in rubric.required_fields if field in used],
        "turn_fields": [field for field in rubric.optional_fields if field in used],
    }


def _pass_line(rubric: RubricSpec) -> str:
    """Strict mode leaves the bands out of the prompt, so a step has to say where the line is."""
    described = [f'"{band.description}"' for band in rubric.bands]
    top = 10 if "turns" in rubric.fields else 1
    return (
        f"Give the score {top} if this is true of it: {' or '.join(described[rubric.pass_line :])} "
        f"Give the score 0 if this is: {' or '.join(described[: rubric.pass_line])} "
        "Give no other score."
    )


def _plugin(own: OwnMetric) -> Plugin:
    return Plugin(path=own.path, digest=own.digest)


def _own(name: str) -> OwnMetric:
    if own := OwnMetric.objects.filter(name=name).first():
        return own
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
