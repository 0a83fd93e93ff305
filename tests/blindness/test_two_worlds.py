"""Blindness, over every route and role."""

import difflib

import pytest
from django.db.models import Model, QuerySet
from django.test import Client
from rest_framework.test import APIClient

from tests.blindness.routes import ask, requests, routes
from tests.blindness.world import MARKERS, world

pytestmark = pytest.mark.django_db

INSIDE = ["lead", "first", "third"]
OUTSIDE = ["outsider", "removed", "nobody"]


def sweep(secret, role):
    """What every request disclosed to one role, and the models that reached its templates."""
    disclosed, models = {}, set()
    with world(secret) as (here, clock):
        if role == "nobody":
            clients = Client(), APIClient()
        else:
            clients = here.pages(getattr(here, role)), here.api(getattr(here, role))
        for route, method, path, body in requests(here):
            clock.shift(0.05)
            response, text = ask(clients[route.is_api], method, path, body)
            disclosed[f"{method} {path} {body or ''}"] = text
            if response.context:
                values = {key: response.context[key] for key in response.context.keys()}  # noqa: SIM118
                models |= {f"{path}: {name}" for name in models_in(values)}
    return disclosed, models


def models_in(value):
    if isinstance(value, Model | QuerySet):
        yield type(value).__name__
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from models_in(inner)


def differences(one, other):
    assert one.keys() == other.keys()
    return {
        request: [
            line[:300]
            for line in difflib.unified_diff(text.splitlines(), other[request].splitlines(), n=0)
        ][2:12]
        for request, text in one.items()
        if text != other[request]
    }


def markers_in(disclosed):
    return {m: request for request, text in disclosed.items() for m in MARKERS if m in text}


def failures(disclosed):
    return [request for request, text in disclosed.items() if text.startswith("5")]


@pytest.mark.parametrize("role", INSIDE)
def test_a_member_gets_the_same_in_both_worlds_and_only_the_markers_of_their_role(role):
    (one, models), (other, _) = sweep(0, role), sweep(1, role)
    assert differences(one, other) == {}
    allowed = {marker for marker, roles in MARKERS.items() if role in roles}
    seen = markers_in(one)
    assert {marker: seen[marker] for marker in seen.keys() - allowed} == {}
    assert allowed <= seen.keys(), "the sweep must reach what this role may see"
    assert models == set()
    assert failures(one) == []


@pytest.mark.parametrize("role", OUTSIDE)
def test_someone_outside_the_project_learns_nothing_of_it(role):
    disclosed, _ = sweep(0, role)
    assert markers_in(disclosed) == {}
    assert failures(disclosed) == []
    answered = {
        request
        for request, text in disclosed.items()
        if "/support/" in request and text[:3] not in ("401", "404") and "/sign-in/" not in text
    }
    assert {request for request in answered if not disclosed[request].startswith("405")} == set()


def test_the_worlds_differ_for_the_author_of_the_hidden_labels():
    """So the comparison above can fail."""
    texts = []
    for secret in (0, 1):
        with world(secret) as (here, _):
            texts.append({"": ask(here.pages(here.second), "get", "/p/support/labels/", None)[1]})
    assert "MARK-hidden-note 1" in texts[1][""]
    assert differences(*texts)


def test_the_sweep_reads_the_url_configuration():
    found = {route.pattern: route.methods for route in routes()}
    assert found["/api/v1/disputes/<int:dispute>/ruling/"] == ("post",)
    assert found["/p/<slug:project>/desk/"] == ("get", "post")
