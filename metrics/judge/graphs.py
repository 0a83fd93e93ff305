"""A DAGMetric's graph in DeepEval's own JSON form, less the parts that name a model or a class.

A `geval` or `metric` child would be built on DeepEval's default model, with whatever key the
environment holds, so a verdict leads to a score or to another node and nowhere else.
"""

from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from labeling.rubrics.spec import Score, Text, YamlModel

BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


class ModelNode(YamlModel):
    label: Text | None = None
    evaluation_params: list[str] | None = None
    children: list[str] = Field(min_length=1, max_length=20)


class TaskNode(ModelNode):
    type: Literal["TaskNode"]
    instructions: Text
    output_label: Text


class JudgementNode(ModelNode):
    type: Literal["BinaryJudgementNode", "NonBinaryJudgementNode"]
    criteria: Text


class Child(YamlModel):
    type: Literal["node"]
    ref: str


class VerdictNode(YamlModel):
    type: Literal["VerdictNode"]
    verdict: bool | str
    score: Score | None = None
    child: Child | None = None

    @model_validator(mode="after")
    def _leads_one_way(self) -> Self:
        if (self.score is None) == (self.child is None):
            raise ValueError("a verdict has either a score or a child")
        return self

    @property
    def children(self) -> list[str]:
        return [self.child.ref] if self.child else []


class Graph(YamlModel):
    nodes: dict[
        str, Annotated[TaskNode | JudgementNode | VerdictNode, Field(discriminator="type")]
    ] = Field(min_length=1, max_length=100)

    @model_validator(mode="after")
    def _is_a_graph(self) -> Self:
        edges = {name: node.children for name, node in self.nodes.items()}
        if unknown := {child for children in edges.values() for child in children} - set(edges):
            raise ValueError(f"there is no node {min(unknown)}")
        try:
            TopologicalSorter(edges).prepare()
        except CycleError as cycle:
            raise ValueError(f"the nodes {', '.join(cycle.args[1][1:])} form a loop") from None
        for name in self._binary():
            if sorted(map(str, self._verdicts(name).values())) != ["False", "True"]:
                raise ValueError(f"{name} needs two verdicts as its children, true and false")
        return self

    @property
    def fields_read(self) -> set[str]:
        steps = [node for node in self.nodes.values() if isinstance(node, ModelNode)]
        return {field for step in steps for field in step.evaluation_params or []}

    def for_deepeval(self) -> dict[str, object]:
        graph = self.model_dump(exclude_none=True)
        for name in self._binary():
            for child, verdict in self._verdicts(name).items():
                graph["nodes"][child]["verdict"] = verdict
        return graph

    def _binary(self) -> list[str]:
        return [name for name, node in self.nodes.items() if node.type == "BinaryJudgementNode"]

    def _verdicts(self, name: str) -> dict[str, bool | None]:
        """YAML is read as text, and only the parent tells whether `true` is a word or a boolean."""
        return {
            child: BOOLEANS.get(str(getattr(self.nodes[child], "verdict", "")).lower())
            for child in self.nodes[name].children
        }
