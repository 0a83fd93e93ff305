"""Calls on rubrics."""

from datetime import datetime
from typing import Any, NotRequired

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from accounts.endpoints import LeadView
from goldsmith_core.line_diff import DiffLine
from goldsmith_core.web.api import Paged, paged_response, pages, returns, valid
from goldsmith_core.web.pages import or_404
from labeling.rubrics.changes import consequence, diff
from labeling.rubrics.versions import (
    add_rubric,
    describe_rubric,
    find_rubric,
    latest_rubric,
    read_rubric,
)


class RubricSerializer(serializers.Serializer[Any]):
    definition = serializers.CharField(trim_whitespace=False, help_text="As YAML or JSON text.")
    wording_only = serializers.BooleanField(default=False, help_text="Carry the labels over.")
    dry_run = serializers.BooleanField(default=False, help_text="Give the diff; save nothing.")


class ShownBand(TypedDict):
    name: str
    scores: tuple[int, int]
    description: str


class RubricVersion(TypedDict):
    id: str
    name: str
    construct: str
    excludes: NotRequired[list[str]]
    fields: list[str]
    acceptable_from: int
    bands: list[ShownBand]
    owner: NotRequired[str]
    failure_mode: NotRequired[str]
    decision: NotRequired[str]
    limitations: NotRequired[str | list[str]]
    examples: NotRequired[list[dict[str, str | list[str]]]]
    version: int
    reference: str  # such as tone@2
    wording_only: bool
    created_at: datetime


class RubricPreview(TypedDict):
    consequence: str
    diff: list[DiffLine]


class AddedRubric(RubricVersion, RubricPreview):
    pass


class Rubrics(LeadView):
    @returns(Paged[RubricVersion])
    @pages
    def get(self, request: Request, project: str) -> Response:
        """Every version of every rubric."""
        rows = self.member.project.rubrics.all()
        return paged_response(request, rows, lambda page: [describe_rubric(r) for r in page])

    @returns(RubricPreview)
    @returns(AddedRubric, 201)
    @extend_schema(request=RubricSerializer)
    def post(self, request: Request, project: str) -> Response:
        """Add a rubric, or a new version of it."""
        given, found = valid(RubricSerializer, request.data), self.member.project
        spec, wording_only = read_rubric(given["definition"], "definition"), given["wording_only"]
        previous = latest_rubric(found, spec.id)
        preview = {
            "consequence": consequence(found, spec, wording_only=wording_only),
            "diff": diff(previous.spec, spec) if previous else [],
        }
        if given["dry_run"]:
            return Response(preview)
        added = add_rubric(found, spec, self.member.user, wording_only=wording_only)
        return Response(describe_rubric(added) | preview, status=201)


class OneRubric(LeadView):
    @returns(RubricVersion)
    def get(self, request: Request, project: str, rubric: str) -> Response:
        """The latest version of a rubric, or an earlier one as `id@2`."""
        return Response(describe_rubric(or_404(find_rubric, self.member.project, rubric)))
