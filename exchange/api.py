from dataclasses import asdict, replace
from typing import Any

from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.endpoints import LeadView
from exchange import previews, tasks, uploads
from exchange.assess.holding_out import STATEMENT
from exchange.exporting import exports
from exchange.exporting.downloads import download
from exchange.importing import case_imports, imports, withdrawal
from exchange.models import Upload
from exchange.previews import ShownUpload
from exchange.tables import limits
from exchange.tables.formats import FORMATS
from goldsmith_core.errors import Refused
from goldsmith_core.web.api import returns, valid


class ImportStartSerializer(serializers.Serializer[Any]):
    mapping = serializers.JSONField(
        required=False,
        help_text='What headings hold, such as {"Ask": "input", "Row": "ignore"}. '
        "FILE:HEADING names a column of one file among several.",
    )
    sheet = serializers.CharField(required=False, allow_blank=True, max_length=100)
    header_row = serializers.IntegerField(
        required=False, allow_null=True, min_value=1, max_value=limits.HEADER_ROW
    )
    values = serializers.JSONField(
        required=False, help_text='The band that each label means, such as {"5": "best"}.'
    )
    rows = serializers.CharField(
        required=False, allow_blank=True, max_length=200, help_text="In JSON, the list's key."
    )
    passing = serializers.ListField(
        child=serializers.CharField(max_length=400),
        required=False,
        max_length=200,
        help_text="Values that mean acceptable, each as VALUE or HEADING=VALUE.",
    )
    unlabelled = serializers.ListField(
        child=serializers.CharField(max_length=100),
        required=False,
        max_length=200,
        help_text="In a table, values that are no label, such as unsure.",
    )
    scale = serializers.CharField(
        required=False, allow_blank=True, max_length=50, help_text="Of scores, such as 1-5."
    )
    reviewer = serializers.CharField(required=False, allow_blank=True, max_length=200)
    skip_invalid = serializers.BooleanField(required=False, help_text="Leave unusable rows out.")
    span = serializers.ListField(
        child=serializers.CharField(max_length=500),
        required=False,
        max_length=50,
        help_text="Of traces: names of the span that is the case.",
    )
    replace = serializers.BooleanField(
        required=False, allow_null=True, help_text="Whether a table replaces an earlier one."
    )
    hold_out = serializers.BooleanField(
        required=False, help_text=f"Hold a table's new rows out, and state: {STATEMENT}"
    )
    preview = serializers.BooleanField(default=False, help_text="Read the file; add nothing.")

    def validate_mapping(self, mapping: Any) -> Any:
        return _texts_by_text(mapping, "Must be an object from headings to column names.")

    def validate_values(self, values: Any) -> Any:
        return _texts_by_text(values, "Must be an object from labels to bands.")


def _texts_by_text(given: Any, otherwise: str) -> Any:
    texts = isinstance(given, dict) and all(isinstance(value, str) for value in given.values())
    if not texts or len(given) > limits.COLUMNS or limits.fault_in(given):
        raise serializers.ValidationError(otherwise)
    return given


class UploadSerializer(ImportStartSerializer):
    file = serializers.ListField(
        child=serializers.FileField(max_length=255),
        allow_empty=False,
        help_text="One file. For a table, repeat it to join several.",
    )
    kind = serializers.ChoiceField(imports.KINDS_OF_UPLOAD, default="cases")
    rubric = serializers.CharField(required=False, max_length=70)
    judge = serializers.CharField(required=False, max_length=70)
    batch = serializers.CharField(required=False, max_length=60)
    monitor = serializers.BooleanField(default=False)
    experiment = serializers.BooleanField(
        default=False, help_text="A monitor batch that raises no alarm and refutes no judge."
    )
    sessions = serializers.BooleanField(default=False, help_text="Of traces: a case a session.")


class ImportWithdrawalSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=withdrawal.LONGEST_REASON)


class ExportSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(exports.KINDS)
    format = serializers.ChoiceField(FORMATS, default="json")
    rubric = serializers.CharField(required=False, max_length=70)
    judge = serializers.CharField(required=False, max_length=70)


class Imports(LeadView):
    parser_classes = [MultiPartParser]

    @returns(ShownUpload, 200, 201, 202)
    @extend_schema(request=UploadSerializer)
    def post(self, request: Request, project: str) -> Response:
        """Import a file: 201 when done, 202 when a worker has it, 200 for a preview."""
        data = valid(UploadSerializer, request.data)
        files, preview = data.pop("file"), data.pop("preview")
        stored = uploads.store(self.member, files, imports.Options(**data))
        if not preview:
            tasks.start(stored)
        return _response(stored)


class Import(LeadView):
    @returns(ShownUpload)
    def get(self, request: Request, project: str, upload: int) -> Response:
        """The preview, progress or outcome of one of your own uploads."""
        return Response(previews.describe(uploads.upload_of(self.member, upload)))

    @returns(ShownUpload, 200, 201, 202)
    @extend_schema(request=ImportStartSerializer)
    def post(self, request: Request, project: str, upload: int) -> Response:
        """Import a previewed or refused upload, read in another way if one is given."""
        stored = uploads.upload_of(self.member, upload)
        data = valid(ImportStartSerializer, request.data)
        preview = data.pop("preview")
        options = replace(uploads.options_of(stored), **data)
        if preview:
            uploads.revise(stored, Upload.State.PREVIEW, options)
        else:
            tasks.start(stored, options)
        return _response(stored)


class LabelImports(LeadView):
    @returns(list[withdrawal.ShownLabelImport])
    def get(self, request: Request, project: str) -> Response:
        """Each import that added labels, the latest first."""
        return Response(withdrawal.label_imports(self.member.project))


class Withdrawal(LeadView):
    @returns(withdrawal.WithdrawnImport)
    @extend_schema(request=ImportWithdrawalSerializer)
    def post(self, request: Request, project: str, label_import: int) -> Response:
        """Remove an import's labels. The audit trail records who did so, and why."""
        get_object_or_404(self.member.project.label_imports, pk=label_import)
        reason = valid(ImportWithdrawalSerializer, request.data)["reason"]
        done = withdrawal.withdraw(self.member.project, label_import, reason, self.member.user)
        return Response(asdict(done))


class CaseImports(LeadView):
    @returns(list[case_imports.ShownCaseImport])
    def get(self, request: Request, project: str) -> Response:
        """Each file of cases that was imported, the latest first."""
        return Response(case_imports.case_imports(self.member.project))


class CaseWithdrawal(LeadView):
    @returns(case_imports.WithdrawnCases)
    @extend_schema(request=ImportWithdrawalSerializer)
    def post(self, request: Request, project: str, case_import: int) -> Response:
        """Remove an import's cases. 409 if a round, label, run or score rests on them."""
        own, user = self.member.project, self.member.user
        get_object_or_404(own.case_imports, pk=case_import)
        reason = valid(ImportWithdrawalSerializer, request.data)["reason"]
        return Response(case_imports.withdraw(own, case_import, reason, user))


class Exports(LeadView):
    @returns(bytes)
    @extend_schema(parameters=[ExportSerializer], responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, project: str) -> FileResponse:
        """Download a file. The header Goldsmith-Withheld says what was left out, and why."""
        return download(self.member, **valid(ExportSerializer, request.query_params))

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # Accept: text/csv is fine


def _response(stored: Upload) -> Response:
    if stored.state == Upload.State.REFUSED:
        raise Refused(stored.outcome["error"])
    status = {"preview": 200, "done": 201, "queued": 202}[stored.state]
    return Response(previews.describe(stored), status=status)
