"""What a repeated form gets. `tests/goldsmith/test_every_form.py` covers each route."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier
from urllib.parse import urlsplit

import pytest
import requests
import time_machine
from django.apps import apps
from django.db import connection
from django.test import Client
from django.utils import timezone
from knox.models import AuthToken

from accounts import invitations, submissions
from accounts.models import Submission
from tests.forms import filled, press

TEAM, PASSWORD = "/p/support/team/", "seven quiet lanterns"


def copy_of(client):
    """The same browser, as it is when a second click makes it drop the first response."""
    browser = Client(enforce_csrf_checks=True)
    browser.cookies.load({name: cookie.value for name, cookie in client.cookies.items()})
    return browser


def ready(client, page, button, **typed):
    return filled(client.get(page).text, page, button, **typed)


def secret_in(response):
    found = re.search(r'readonly value="([^"]+)"', response.text)
    return found and found[1]


@pytest.mark.parametrize(
    ("page", "button", "typed"),
    [("/account/", "Make a token", {}), (TEAM, "Invite", {"email": "new@example.com"})],
)
def test_a_secret_is_shown_once_after_a_double_click_and_is_stored_nowhere(
    team, page, button, typed
):
    client = team.pages(team.lead)
    form = ready(client, page, button, **typed)
    dropped = copy_of(client).post(*form)
    assert client.post(*form).url == dropped.url == page
    stored = repr([list(model._base_manager.values()) for model in apps.get_models()])
    stored += repr(dict(client.session))
    cookie = client.cookies["goldsmith_shown_once"].value
    secret = secret_in(client.get(page))
    assert secret.strip("/")[-20:] not in stored
    assert cookie not in stored
    assert secret_in(client.get(page)) is None
    if typed:
        assert Client().get(secret).status_code == 200
    else:
        assert AuthToken.objects.get().token_key == secret[:15]


def test_a_secret_is_not_shown_to_the_next_person_at_the_browser(team):
    client, other = team.pages(team.lead), team.pages(team.first)
    client.post(*ready(client, "/account/", "Make a token"))
    other.cookies["goldsmith_shown_once"] = client.cookies["goldsmith_shown_once"].value
    assert secret_in(other.get("/account/")) is None


def test_a_double_click_on_join_signs_in_that_browser_and_no_other(team, client):
    url = invitations.invite(team.project, "new@example.com", "reviewer", team.lead.user)
    form = ready(client, url, "Join", password=PASSWORD)
    first, second, stranger = copy_of(client), copy_of(client), Client(enforce_csrf_checks=True)
    for browser in (first, second, first):
        assert browser.post(*form, follow=True).redirect_chain == [("/p/support/", 302)]
    assert "/sign-in/" in stranger.post(*form, follow=True).redirect_chain[-1][0]


def test_the_same_values_from_a_fresh_page_or_others_from_the_same_page_act_again(team):
    client = team.pages(team.lead)
    for _ in range(2):
        press(client, "/account/", "Make a token")
    shown = client.get(TEAM)
    for name in "ab":
        press(client, shown, "Invite", email=f"{name}@example.com")
    assert (AuthToken.objects.count(), invitations.pending(team.project).count()) == (2, 2)


@pytest.mark.parametrize("cookies_too", [False, True])
def test_after_an_expired_sign_in_the_way_leads_back_and_the_form_still_acts(team, cookies_too):
    client = team.pages(team.lead)
    form, expired = ready(client, TEAM, "Make a lead"), copy_of(client)
    for name in ["goldsmith_session", "goldsmith_csrf"][: 1 + cookies_too]:
        del expired.cookies[name]
    answer = expired.post(*form, HTTP_REFERER=f"http://testserver{TEAM}")
    assert answer.url == f"/sign-in/?next={TEAM}"
    assert submissions.ACCEPTED_COOKIE not in answer.cookies
    assert " is a lead." in client.post(*form, follow=True).text


def test_a_claim_whose_process_died_lapses_and_old_rows_go(team, monkeypatch):
    monkeypatch.setattr(submissions, "WAIT_SECONDS", 0)
    client = team.pages(team.lead)
    form = ready(client, "/account/", "Make a token")
    client.post(*form)
    Submission.objects.update(answer="")
    assert client.post(*form).status_code == 503
    with time_machine.travel(timezone.now() + timedelta(minutes=6)):
        assert client.post(*form).status_code == 302
    with time_machine.travel(timezone.now() + timedelta(hours=2)):
        press(client, "/account/", "Make a token")
    assert Submission.objects.count() == 1


def test_repeats_that_arrive_together_all_get_the_one_answer(transactional_db, team):
    client, together = team.pages(team.lead), Barrier(4)
    form = ready(client, "/account/", "Make a token")

    def send(browser):
        together.wait()
        try:
            return secret_in(browser.post(*form, follow=True))
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as threads:
        [secret] = set(threads.map(send, [copy_of(client) for _ in range(4)]))
    assert AuthToken.objects.get().token_key == secret[:15]


@pytest.mark.slow
@pytest.mark.both_engines
def test_two_web_processes_that_get_the_same_form_together_act_once(installation):
    installation.run("project", "create", "p")
    link = installation.run("member", "add", "p", "a@example.com", "--role", "lead")["invite_url"]
    with installation.serving("--no-worker") as one, installation.serving("--no-worker") as other:
        servers, browser = [one["url"].rstrip("/"), other["url"].rstrip("/")], requests.Session()

        def send_to_both(page, button, **typed):
            path, body = filled(browser.get(servers[0] + page).text, page, button, **typed)
            cookies, together = browser.cookies, Barrier(4)

            def send(server):
                together.wait()
                return requests.post(server + path, body, cookies=cookies, timeout=60)

            with ThreadPoolExecutor(4) as threads:
                answers = list(threads.map(send, servers * 2))
            browser.cookies.update(answers[-1].history[0].cookies)
            return answers

        joined = send_to_both(urlsplit(link).path, "Join", password=PASSWORD)
        assert {urlsplit(answer.url).path for answer in joined} == {"/p/p/"}
        for _ in range(5):
            assert len(set(map(secret_in, send_to_both("/account/", "Make a token")))) == 1
        assert browser.get(f"{servers[1]}/account/").text.count(">Revoke<") == 5


def test_mail_that_is_refused_is_logged_and_not_said_to_be_on_its_way(team, settings, caplog):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.EMAIL_HOST, settings.EMAIL_PORT = deaf.getsockname()
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        invited = press(team.pages(team.lead), TEAM, "Invite", email="new@example.com")
        asked = press(Client(), "/password/", "Mail me", email=team.first.user.email)
    assert "could not be mailed" in invited.text
    assert secret_in(invited)
    assert "on its way" not in invited.text + asked.text
    assert caplog.text.count("Mail through 127.0.0.1 was not sent") == 2
