"""The API's one error shape, and its OpenAPI schema."""

import re
from typing import Any

from django.http import Http404
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from accounts.refusals import Conflict, Refused


def as_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """`{"detail": "…"}`, with `"fields"` when particular ones are wrong."""
    if isinstance(error, Refused):
        return Response({"detail": str(error)}, status=409 if isinstance(error, Conflict) else 400)
    if isinstance(error, RecursionError):
        return Response({"detail": "The body is nested too deeply."}, status=400)
    if isinstance(error, ValidationError) and isinstance(error.detail, dict):
        problems = (f"{name}: {_first(why)}" for name, why in error.detail.items())
        return Response({"detail": " ".join(problems), "fields": error.detail}, status=400)
    # Django's own message names the model, which would tell hidden from missing.
    return exception_handler(NotFound() if isinstance(error, Http404) else error, context)


def _first(detail: Any) -> str:
    if isinstance(detail, list | dict):
        return _first(next(filter(None, detail.values() if isinstance(detail, dict) else detail)))
    return str(detail)


class Schema(AutoSchema):
    """A call that declares no serializer takes no body and answers with a JSON object."""

    def get_request_serializer(self) -> Any:
        return None

    def get_response_serializers(self) -> Any:
        return OpenApiTypes.OBJECT

    def get_operation_id(self) -> str:
        return "_".join([self.method.lower(), *re.findall(r"[a-z]+", self.path)[2:]])
