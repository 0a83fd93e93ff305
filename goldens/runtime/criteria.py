"""A release's judges, each with its goldens. They all judge the same inputs."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from goldens.runtime.application import Content, input_key
from goldens.runtime.comparisons import Plan

JUDGES = "judges"  # in a release of several, this holds a folder for each


class Criterion(NamedTuple):
    name: str  # the judge's id; empty in a release of one judge
    folder: Path
    plan: Plan
    goldens: Mapping[str, Content]

    def says(self, message: str) -> str:
        return f"{self.name}: {message}" if self.name else message


def read_criteria(folder: Path) -> tuple[str, list[Criterion]]:
    """The release's title, and its judges."""
    top = json.loads((folder / "judge.json").read_bytes())
    places = {name: folder / JUDGES / name for name in top.get(JUDGES, ())} or {"": folder}
    found = [
        criterion_of(
            name, place, *((place / n).read_bytes() for n in ("judge.json", "goldens.json"))
        )
        for name, place in places.items()
    ]
    return top["release"]["title"], sharing_inputs(found)


def criterion_of(name: str, folder: Path, plan: bytes, goldens: bytes) -> Criterion:
    return Criterion(name, folder, json.loads(plan), {g["name"]: g for g in json.loads(goldens)})


def sharing_inputs(criteria: Sequence[Criterion]) -> list[Criterion]:
    """Each judge also gets the others' inputs that it can read, and its share of false alarms."""
    inputs: dict[str, list[Content]] = {}
    at_merges = set()
    for criterion in criteria:
        for question in criterion.plan["questions"]:
            golden = criterion.goldens[question["golden"]]
            inputs.setdefault(key := input_key(golden), []).append(golden)
            if question["merge_gate"]:
                at_merges.add(key)

    def widened(own: Criterion) -> Criterion:
        goldens = dict(own.goldens)
        questions = {input_key(goldens[q["golden"]]): q for q in own.plan["questions"]}
        for key, alike in inputs.items():
            readable = [g for g in alike if g.keys() >= set(own.plan["needs"])]
            if readable and key not in questions:
                goldens.setdefault(name := readable[0]["name"], readable[0])
                questions[key] = _without_a_baseline(name)
        asked = [question | {"merge_gate": key in at_merges} for key, question in questions.items()]
        plan = {**own.plan, "questions": asked, "criteria": len(criteria)}
        return own._replace(plan=plan, goldens=goldens)

    return list(map(widened, criteria))


def _without_a_baseline(name: str) -> dict[str, Any]:
    return {"golden": name, "passed": 0, "of": 0, "held_out": False, "must_pass": False}
