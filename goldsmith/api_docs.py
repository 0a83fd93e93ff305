"""The API's reference page, made from its OpenAPI schema. It needs no script."""

from functools import cache
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from drf_spectacular.generators import SchemaGenerator

Schema = dict[str, Any]


@cache
def schema() -> Schema:
    return SchemaGenerator().get_schema(request=None, public=True)


@login_not_required
def reference(request: HttpRequest) -> HttpResponse:
    groups: dict[str, list[Schema]] = {}
    for path, methods in schema()["paths"].items():
        for method, call in methods.items():
            groups.setdefault(call["tags"][0], []).append(_describe(method, path, call))
    return render(request, "api_docs.html", {"groups": sorted(groups.items())})


def _describe(method: str, path: str, call: Schema) -> Schema:
    inputs = [
        _field(given["name"], given | given["schema"], given.get("required", False), "query")
        for given in call.get("parameters", [])
        if given["in"] == "query"
    ]
    for content in list(call.get("requestBody", {}).get("content", {}).values())[:1]:
        body = _resolved(content["schema"])
        for name, field in body.get("properties", {}).items():
            inputs.append(_field(name, _resolved(field), name in body.get("required", ()), "body"))
    return {
        "method": method.upper(),
        "path": path.removeprefix("/api/v1/"),
        "description": call.get("description", ""),
        "inputs": inputs,
    }


def _resolved(part: Schema) -> Schema:
    reference = part.get("$ref") or part.get("allOf", [{}])[0].get("$ref")
    return schema()["components"]["schemas"][reference.split("/")[-1]] | part if reference else part


def _field(name: str, field: Schema, required: bool, where: str) -> Schema:
    kind = " | ".join(map(str, field.get("enum", []))) or field.get("type", "")
    notes = {"description": field.get("description", ""), "default": field.get("default", "")}
    return {"name": name, "kind": kind, "required": required, "where": where, **notes}
