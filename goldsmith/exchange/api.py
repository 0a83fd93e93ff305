from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.endpoints import LeadView, valid
from accounts.refusals import Refused
from goldsmith.exchange import exports, imports, previews, tasks, uploads
from goldsmith.exchange.downloads import download
from goldsmith.exchange.models import Upload
from labeling.files import limits
from labeling.files.formats import FORMATS


class ImportStartSerializer(serializers.Serializer[Any]):
    mapping = serializers.JSONField(
        required=False, help_text='What headings hold, such as {"Ask": "input", "Row": "ignore"}.'
    )
    preview = serializers.BooleanField(default=False, help_text="Read the first rows; add nothing.")

    def validate_mapping(self, mapping: Any) -> Any:
        texts = isinstance(mapping, dict) and all(isinstance(v, str) for v in mapping.values())
        if not texts or len(mapping) > limits.COLUMNS or limits.fault_in(mapping):
            raise serializers.ValidationError("Must be an object from headings to column names.")
        return mapping


class UploadSerializer(ImportStartSerializer):
    file = serializers.FileField(max_length=255)
    kind = serializers.ChoiceField(imports.KINDS, default="cases")
    rubric = serializers.CharField(required=False, max_length=70)
    judge = serializers.CharField(required=False, max_length=70)
    batch = serializers.CharField(required=False, max_length=60)
    monitor = serializers.BooleanField(default=False)


class ImportSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    kind = serializers.CharField()
    state = serializers.CharField(help_text="preview, queued, done or refused")
    added = serializers.IntegerField(required=False)
    unchanged = serializers.IntegerField(required=False)
    summary = serializers.CharField(required=False)
    notices = serializers.ListField(child=serializers.CharField(), required=False)
    error = serializers.CharField(required=False, allow_blank=True)
    progress = serializers.DictField(child=serializers.IntegerField(), required=False)
    columns = serializers.ListField(child=serializers.DictField(), required=False)
    rows = serializers.ListField(child=serializers.DictField(), required=False)


class ExportSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(exports.KINDS)
    format = serializers.ChoiceField(FORMATS, default="json")
    rubric = serializers.CharField(required=False, max_length=70)
    judge = serializers.CharField(required=False, max_length=70)


ANSWERS = dict.fromkeys([200, 201, 202], ImportSerializer)


class Imports(LeadView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=UploadSerializer, responses=ANSWERS)
    def post(self, request: Request, project: str) -> Response:
        """Import a file: 201 when done, 202 when a worker has it, 200 for a preview."""
        data = valid(UploadSerializer, request.data)
        file, preview = data.pop("file"), data.pop("preview")
        stored = uploads.store(self.member, file, imports.Options(**data))
        if not preview:
            tasks.start(stored)
        return _answer(stored)


class Import(LeadView):
    @extend_schema(responses=ImportSerializer)
    def get(self, request: Request, project: str, upload: int) -> Response:
        """The preview, progress or outcome of one of your own uploads."""
        return Response(previews.describe(uploads.upload_of(self.member, upload)))

    @extend_schema(request=ImportStartSerializer, responses=ANSWERS)
    def post(self, request: Request, project: str, upload: int) -> Response:
        """Import a previewed or refused upload, with another mapping if one is given."""
        stored = uploads.upload_of(self.member, upload)
        data = valid(ImportStartSerializer, request.data)
        if data["preview"]:
            uploads.revise(stored, Upload.State.PREVIEW, data.get("mapping"))
        else:
            tasks.start(stored, data.get("mapping"))
        return _answer(stored)


class Exports(LeadView):
    @extend_schema(parameters=[ExportSerializer], responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, project: str) -> FileResponse:
        """Download a file. The header Goldsmith-Withheld says what blindness keeps out of it."""
        return download(self.member, **valid(ExportSerializer, request.query_params))

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # Accept: text/csv is fine


def _answer(stored: Upload) -> Response:
    if stored.state == Upload.State.REFUSED:
        raise Refused(stored.outcome["error"])
    status = {"preview": 200, "done": 201, "queued": 202}[stored.state]
    return Response(previews.describe(stored), status=status)
