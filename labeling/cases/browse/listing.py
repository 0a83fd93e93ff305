"""The case list's filters and rows, shared by its page and its API call."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from typing_extensions import TypedDict

from accounts.models import Member, Project
from adjudication.models import Cause
from labeling.cases.browse.search import Filters
from labeling.cases.browse.states import STATES, UNLABELLED, CaseState, states_of
from labeling.cases.content import Content
from labeling.models.cases import Case, Split
from labeling.models.rubrics import Rubric
from labeling.review.exposure import expose_to_waiting
from labeling.rubrics.versions import distinct_versions, find_rubric, latest_rubrics

_OPTIONAL: dict[str, Any] = {"default": "", "allow_blank": True}


class CaseQuerySerializer(serializers.Serializer[Any]):
    q = serializers.CharField(
        max_length=200,
        help_text="Finds the cases that have all these words in their id, content or slices.",
        **_OPTIONAL,
    )
    slice = serializers.ListField(
        child=serializers.CharField(allow_blank=True), default=list, help_text="As name=value."
    )
    state = serializers.ChoiceField(list(STATES), **_OPTIONAL)
    cause = serializers.ChoiceField(Cause.values, **_OPTIONAL)
    split = serializers.ChoiceField(Split.values, **_OPTIONAL)
    batch = serializers.CharField(max_length=100, **_OPTIONAL)
    rubric = serializers.CharField(
        max_length=70,
        help_text=(
            "The rubric (R or R@2) that state and cause refer to. By default the first rubric."
        ),
        **_OPTIONAL,
    )
    cursor = serializers.IntegerField(min_value=0, max_value=2**62, default=0)

    def validate_slice(self, pairs: list[str]) -> list[str]:
        if not all("=" in pair for pair in pairs if pair):
            raise serializers.ValidationError("Write it as name=value.")
        return [pair for pair in pairs if pair]


def filters_of(project: Project, query: dict[str, Any]) -> Filters:
    if query["rubric"]:
        rubric: Rubric | None = find_rubric(project, query["rubric"])
    else:
        rubric = next(iter(latest_rubrics(project)), None)
    slices = dict(pair.split("=", 1) for pair in query["slice"])
    plain = {name: query[name] for name in ("state", "cause", "split", "batch")}
    return Filters(rubric, query["q"], slices, **plain)


class StoredCase(TypedDict):
    id: int
    case_id: str
    content: Content
    slices: dict[str, str]
    group: str
    split: str
    batch: str


class CaseListRow(StoredCase, CaseState):
    pass


class StateUnderRubric(CaseState):
    rubric: str
    name: str


class CaseDetail(StoredCase):
    rubrics: list[StateUnderRubric]


def listed(cases: list[Case], filters: Filters, viewer: Member) -> list[CaseListRow]:
    ids = [case.pk for case in cases]
    # A filter by state also says something of each case that it leaves out.
    expose_to_waiting(viewer.user, viewer.project_id, None if filters.state else ids)
    found = states_of(filters.rubric, ids) if filters.rubric else {}
    return [{**_described(case), **found.get(case.pk, UNLABELLED)} for case in cases]


def one_case(viewer: Member, pk: int) -> CaseDetail:
    project = viewer.project
    case = get_object_or_404(project.cases.select_related("batch"), pk=pk)
    expose_to_waiting(viewer.user, project.pk, [pk])
    rubrics: list[StateUnderRubric] = [
        {"rubric": str(rubric), "name": rubric.spec.name, **states_of(rubric, [pk])[pk]}
        for rubric in distinct_versions(project)
    ]
    return {**_described(case), "rubrics": rubrics}


def _described(case: Case) -> StoredCase:
    return {
        "id": case.pk,
        "case_id": case.key,
        "content": case.content,
        "slices": dict(sorted(case.slices.items())),
        "group": case.group,
        "split": case.split,
        "batch": case.batch.name,
    }
