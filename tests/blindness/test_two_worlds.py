"""Blindness, over every route and role."""

import difflib

import pytest
from django.db.models import Model, QuerySet
from django.test import Client
from rest_framework.test import APIClient

from tests.blindness.routes import ask, requests, routes
from tests.blindness.steps import API, spend_a_day
from tests.blindness.world import MARKERS, in_both, world

pytestmark = pytest.mark.django_db

INSIDE = ["lead", "first", "third"]
OUTSIDE = ["outsider", "removed", "nobody"]


def sweep(here, clock, role):
    """What every request disclosed to one role. No template may be given a model."""
    if role == "nobody":
        clients = Client(), APIClient()
    else:
        clients = here.pages(getattr(here, role)), here.api(getattr(here, role))
    disclosed, models = {}, set()
    for route, method, path, body in requests(here):
        clock.shift(0.05)
        response, text = ask(clients[route.is_api], method, path, body)
        disclosed[f"{method} {path} {body or ''}"] = text
        if response.context and role in INSIDE:
            values = {key: response.context[key] for key in response.context.keys()}  # noqa: SIM118
            models |= {f"{path}: {name}" for name in models_in(values)}
    assert models == set(), role
    assert [request for request, text in disclosed.items() if text.startswith("5")] == [], role
    return disclosed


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


def markers_for(role):
    return {marker for marker, roles in MARKERS.items() if role in roles}


def assert_blind(role, one, other):
    assert differences(one, other) == {}, role
    seen = markers_in(one)
    assert {marker: seen[marker] for marker in seen.keys() - markers_for(role)} == {}, role


def assert_reaches_all(role, disclosed):
    assert markers_for(role) <= markers_in(disclosed).keys(), "it must reach all that it may see"


def test_a_reviewer_gets_the_same_in_both_worlds_and_only_the_markers_of_their_role():
    """A lead's sweep takes minutes. It is in test_overlap_and_aim.py, on a fuller world."""
    one, other = in_both(lambda here, clock: sweep(here, clock, "first"))
    assert_blind("first", one, other)
    assert_reaches_all("first", one)


@pytest.mark.slow
def test_someone_outside_the_project_learns_nothing_of_it():
    with world(0) as (here, clock):
        by_role = {role: sweep(here, clock, role) for role in OUTSIDE}
    for role, disclosed in by_role.items():
        assert markers_in(disclosed) == {}, role
        answered = [
            request
            for request, text in disclosed.items()
            if "/support/" in request
            and text[:3] not in ("401", "404", "405")
            and "/sign-in/" not in text
        ]
        assert answered == [], role


@pytest.mark.slow
def test_steps_that_build_on_each_other_show_nothing_until_the_cases_are_complete():
    def look(here, clock):
        authors_own = ask(here.pages(here.second), "get", "/p/support/labels/", None)[1]
        day = spend_a_day(here, clock)
        during = {role: day.seen_by(role) for role in INSIDE}
        day.do("lead", "patch", f"{API}rounds/2/", {"state": "closed"})
        return (
            during,
            authors_own,
            ask(here.api(here.lead), "get", f"{API}exports/?kind=labels", None)[1],
        )

    (one, *shown), (other, *other_shown) = in_both(look)
    for role in INSIDE:
        assert_blind(role, one[role], other[role])
    # The worlds do differ: for the hidden labels' author, and for the lead once the round closes.
    for secret, texts in enumerate([shown, other_shown]):
        assert all(f"MARK-hidden-note {secret}" in text for text in texts)


def test_the_sweep_reads_the_url_configuration():
    found = {route.pattern: route.methods for route in routes()}
    assert found["/api/v1/disputes/<int:dispute>/ruling/"] == ("post",)
    assert found["/p/<slug:project>/desk/"] == ("get", "post")
