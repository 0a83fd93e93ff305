"""Middleware for all tests: each API response has the type that its call declares."""

from functools import cache

from pydantic import TypeAdapter

adapter = cache(TypeAdapter)


def checked(get_response):
    def middleware(request):
        response = get_response(request)
        view = getattr(request.resolver_match and request.resolver_match.func, "cls", None)
        declared = getattr(getattr(view, request.method.lower(), None), "returns", None)
        if declared and response.status_code < 300:
            body = declared[response.status_code]
            if body not in (None, bytes):
                adapter(body).validate_json(response.content, strict=True, extra="forbid")
        return response

    return middleware
