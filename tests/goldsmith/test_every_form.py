"""Every page's POST acts once and redirects, over every route of the URL configuration."""

import io
import re
from contextlib import contextmanager

import pytest
from django.db import connection, transaction
from django.test import Client
from django.urls import resolve

from accounts import submissions
from exchange.importing import case_imports
from labeling.rounds import adjusting
from metrics.judge.policies import PolicySpec, save_policy
from tests.blindness.routes import ask, paths, requests, routes
from tests.blindness.world import World
from tests.forms import forms_in
from tests.team import RUBRIC

PASSWORD = "seven quiet lanterns"
# Typed into each form that has such a field, if the field is empty.
TYPED = {
    "email": "another@example.com",
    "username": "lead@support.example",
    **dict.fromkeys(["password", "old_password"], PASSWORD),
    **dict.fromkeys(["new_password1", "new_password2"], PASSWORD.upper()),
    **dict.fromkeys(["band", "helpful-band"], "good"),
    **dict.fromkeys(["reason", "problem", "construct", "steps", "criteria"], "Read the reply."),
    **{f"band{n}-description": "So." for n in range(4)},
    **dict.fromkeys(["sure", "confirm", "again"], "on"),
    "cause": "rubric",
    "id": "another",
    "name": "MARK-source-id-1",
    "kind": "case",
    "project_name": "support",
    "model": "small",
    "into": "another kind",
    "yaml": RUBRIC.replace("id: helpful", "id: another"),
}
FILE = b"input,actual_output,good,bad\nNew?,Yes.,Yes.,No.\n"
# What these hold is no effect of a form: that it was sent, its notices, and what a page showed.
NO_EFFECT = re.compile(r'"(accounts_submission|django_session|labeling_exposure|axes_\w+)"')
WRITE = re.compile(r"\s*(INSERT|UPDATE|DELETE)\b.*?\"\w+\"", re.DOTALL)


@contextmanager
def effects(meanwhile=None):
    """The writes that change rows and are not rolled back. `meanwhile` runs before the first."""
    found, savepoints, waiting = [], {}, [meanwhile] if meanwhile else []

    def watch(execute, sql, params, many, context):
        if sql.startswith("SAVEPOINT"):
            savepoints[sql.split()[-1]] = len(found)
        elif sql.startswith("ROLLBACK TO"):
            del found[savepoints[sql.split()[-1]] :]
        write = WRITE.match(sql)
        counts = write and not NO_EFFECT.search(write[0])
        if counts and waiting:
            waiting.pop()()
        result = execute(sql, params, many, context)
        if counts and (context["cursor"].rowcount or "RETURNING" in sql):
            found.append(write[0])
        return result

    with connection.execute_wrapper(watch):
        yield found


def send_thrice(client, address, body):
    """Once, again while the first is at work, and again after it. All is undone afterwards.

    Returns the first response, and whether it had an effect.
    """

    def post():
        browser, file = Client(), io.BytesIO(FILE)
        browser.cookies.load({name: cookie.value for name, cookie in client.cookies.items()})
        file.name = "cases.csv"
        return browser.post(address, body | ({"file": file} if "file" in body else {}))

    def overlap():
        with effects() as during:
            assert (post().status_code, during) == (503, []), address

    with transaction.atomic():
        with effects(overlap) as done:
            first = post()
        if done and not first.has_header("Content-Disposition"):  # a download is only audited
            assert first.status_code == 302, f"{address} acts without a redirect: {done}"
            with effects() as repeated:
                assert (post().get("Location"), repeated) == (first.url, []), address
        transaction.set_rollback(True)
    assert first.status_code < 500, address
    return first, bool(done)


@pytest.fixture
def world(db, monkeypatch, settings):
    monkeypatch.setattr(submissions, "WAIT_SECONDS", -1)  # the overlap is on the first's thread
    settings.EMAIL_HOST = "localhost"
    return World(0)


@pytest.mark.slow
@pytest.mark.both_engines
def test_every_route_acts_once_on_the_bodies_that_the_world_has(world):
    client, token = world.pages(world.lead), {"csrfmiddlewaretoken": "page"}
    acted = {
        route.pattern
        for route, method, path, body in requests(world)
        if method == "post" and not route.is_api and send_thrice(client, path, body | token)[1]
    }
    assert "/p/<slug:project>/rounds/<int:number>/" in acted


def pressings(html, page):
    for form in forms_in(html):
        typed = {name: text for name, text in TYPED.items() if not any(form.values.get(name, []))}
        typed |= {name: "wrong date" for name in form.names if name.startswith("kinds-")}
        for spare in (n for n in range(4) if not any(form.values.get(f"band{n}-name", []))):
            typed.pop(f"band{spare}-description", None)
        if "yaml" not in form.names:
            typed["file"] = "is attached when it is sent"
        elif "id: another" not in (text := form.values["yaml"][0]) and text:
            typed["yaml"] = re.sub("(?m)^id: .*", "id: another", text)
        if page.endswith("/releases/"):
            typed["judge"] = "helper"
        if page.startswith("/password/"):
            typed["email"] = TYPED["username"]
        typed["policies"] = "second"
        typed["name"] = TYPED["name"]  # which changes a rubric that is being edited
        yield from ((button["text"], *form.press(button, page, **typed)) for button in form.buttons)


@pytest.mark.slow
def test_every_button_of_every_form_acts_once(world):
    world.lead.user.set_password(PASSWORD)
    world.lead.user.save()
    adjusting.change_round(round := world.project.rounds.get(number=2), None, state="paused")
    world.labelled("weak", "good", "good")  # for a majority to settle
    adjusting.change_round(round, None, state="open")
    for _ in range(3):
        world.marked_case()
    case_imports.record(world.project, "", 1)  # nothing rests on it, so it can be withdrawn
    save_policy(PolicySpec(name="second", provider="ollama", model="large"))
    clients = [world.pages(world.lead), world.pages(world.first), Client()]
    offered, acted = set(), set()

    def press_all(client, html, page, depth=0):
        for text, address, body in pressings(html, page):
            route = resolve(address.partition("?")[0]).route
            if (route, text) in acted:
                continue
            offered.add(route)
            response, had_effect = send_thrice(client, address, body)
            if had_effect or (route == "sign-out/" and response.status_code == 302):
                acted.add((route, text))
            elif response.status_code == 200 and not depth:  # a preview has buttons of its own
                press_all(client, response.text, address, 1)

    for route in routes():
        for path in [] if route.is_api else paths(route, world.values):
            for client in clients:
                response, _ = ask(client, "get", path, None)
                if response.status_code == 200 and "text/html" in response["Content-Type"]:
                    press_all(client, response.text, path)
    assert offered - {route for route, _ in acted} == set(), "Give TYPED what these forms need"
