"""The API's one error shape, and its OpenAPI schema."""

import re
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.defaults import page_not_found
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from pydantic import RootModel, create_model
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from goldsmith_core.errors import Conflict, Refused


def as_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """`{"detail": "…"}`, with `"fields"` when particular ones are wrong."""
    if isinstance(error, Refused):
        return Response({"detail": str(error)}, status=409 if isinstance(error, Conflict) else 400)
    if isinstance(error, RequestDataTooBig):
        return Response({"detail": "The body is over the limit of 2.5 MB."}, status=413)
    if isinstance(error, RecursionError):
        return Response({"detail": "The body is nested too deeply."}, status=400)
    if isinstance(error, ValidationError) and isinstance(error.detail, dict):
        problems = (f"{name}: {_first(why)}" for name, why in error.detail.items())
        return Response({"detail": " ".join(problems), "fields": error.detail}, status=400)
    # Django's own message names the model, which would reveal that a hidden object exists.
    return exception_handler(NotFound() if isinstance(error, Http404) else error, context)


def _first(detail: Any) -> str:
    if isinstance(detail, list | dict):
        return _first(next(filter(None, detail.values() if isinstance(detail, dict) else detail)))
    return str(detail)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/v1/"):
        return JsonResponse({"detail": NotFound.default_detail}, status=404)
    return page_not_found(request, exception)


class Schema(AutoSchema):
    """A call that declares no serializer takes no body. Every call must have `@returns`."""

    def get_request_serializer(self) -> Any:
        return None

    def get_response_serializers(self) -> Any:
        declared = getattr(self.view, self.method.lower()).returns
        return {status: self._response(status, body) for status, body in declared.items()}

    def _response(self, status: int, body: Any) -> Any:
        if body in (None, bytes):
            return body and OpenApiTypes.BINARY
        name = self.get_operation_id().title().replace("_", "")
        return create_model(f"{name}{status}", __base__=RootModel[body])

    def get_tags(self) -> list[str]:
        """The kind of thing that a call is about: the first part of its path past the project."""
        parts = self.path.removeprefix("/api/v1/").removeprefix("projects/{project}/").split("/")
        return [{"next": "assignments", "": "projects"}.get(parts[0], parts[0])]

    def get_operation_id(self) -> str:
        return "_".join([self.method.lower(), *re.findall(r"[a-z]+", self.path)[2:]])
