"""Reloads, double clicks and expired sign-ins. `test_desk.py` has the desk's."""

import pytest
from django.contrib.sessions.models import Session
from knox.models import AuthToken
from playwright.sync_api import expect

from accounts import invitations
from metrics.judge.policies import PolicySpec, save_policy
from tests.browser.visitor import PHONE
from tests.team import RUBRIC

PASSWORD = "seven quiet lanterns"


def send_twice(visitor, button):
    """The first POST reaches the server, and the browser drops its answer for the second's."""
    visitor.page.get_by_role("button", name=button).evaluate(
        """async (button) => {
            const body = new FormData(button.form, button);
            await fetch(location.href, { method: "POST", body, redirect: "manual" });
            button.click();
        }"""
    )


def test_a_reload_and_a_double_click_act_once(team, at, visit):
    team.add_cases(6)
    lead = at(team.lead, "rounds/new/")
    lead.fill(sample="2")
    lead.click("Check it")
    send_twice(lead, "Open the round")
    lead.sees("Round 1 is open")
    lead.page.get_by_text("Add cases").click()
    lead.fill(sample="2")
    lead.click("Check it")
    lead.page.get_by_role("button", name="Add them").dblclick()
    lead.sees("Added 2 cases")
    lead.page.reload()
    lead.sees("4 cases with 2 reviewers")
    assert team.project.rounds.count() == 1

    lead.page.goto("/account/")
    lead.page.get_by_role("button", name="Make a token").dblclick(delay=100)
    token = lead.page.input_value("#token")
    lead.page.reload()
    expect(lead.page.locator("#token")).to_have_count(0)
    assert AuthToken.objects.get().token_key == token[:15]

    lead.page.goto("/p/support/team/")
    lead.fill(email="new@example.com")
    lead.click("Invite")
    link = lead.page.input_value("#invitation")
    lead.page.reload()
    expect(lead.page.locator("[name=email]")).to_have_value("")
    assert invitations.pending(team.project).count() == 1
    invited = visit(lead.url)
    invited.page.goto(link[link.index("/join/") :])
    invited.fill(password=PASSWORD)
    send_twice(invited, "Join")
    expect(invited.page).to_have_url("/p/support/")


@pytest.fixture
def lead(team, at):
    team.lead.user.set_password(PASSWORD)
    team.lead.user.save()
    return at(team.lead, "")


def sign_in_again(team, lead):
    lead.fill(username=team.lead.user.email, password=PASSWORD)
    lead.click("Sign in")


def test_each_editor_keeps_what_was_typed_over_an_expired_sign_in(team, lead):
    save_policy(PolicySpec(name="house", provider="ollama", model="small"))
    judge = "{id: other, rubric: helpful, policy: house, steps: [Read the input.]}"
    editors = [
        ("rubrics/-/yaml/", {"yaml": RUBRIC.replace("helpful", "safe").strip()}, "Save", "safe@1"),
        ("rubrics/helpful/edit/", {"construct": "Kind?\nTrue?"}, "Preview", "Save this version"),
        ("judges/-/new/", {"id": "mine", "steps": "Read the input."}, "Lock", "Locked as mine."),
        ("judges/-/yaml/", {"yaml": judge}, "Lock", "Locked as other."),
    ]
    for number, (path, typed, button, outcome) in enumerate(editors):
        lead.page.goto(f"/p/support/{path}")
        lead.fill(**typed)
        Session.objects.all().delete()
        if number % 2:
            lead.page.context.clear_cookies()
        lead.click(button)
        sign_in_again(team, lead)
        lead.sees("What you typed is back")
        for name, text in typed.items():
            expect(lead.page.locator(f"[name={name}]")).to_have_value(text)
        lead.click(button)
        lead.sees(outcome)
        lead.page.wait_for_function("() => !JSON.stringify(sessionStorage).includes('goldsmith:')")

    lead.page.goto(f"/p/support/disputes/{team.labelled('weak', 'good').pk}/")
    lead.press("3", "r", "w", "S", "o")
    Session.objects.all().delete()
    lead.press("Control+Enter")
    lead.click("Sign in", "link")
    sign_in_again(team, lead)
    expect(lead.page.get_by_label("Reason")).to_have_value("So")


def test_a_form_is_refilled_after_a_refusal_and_not_after_it_was_saved_elsewhere(team, lead):
    lead.page.goto("/p/support/rubrics/helpful/edit/")
    lead.fill(construct="Kind?")
    lead.page.context.clear_cookies(name="goldsmith_csrf")
    lead.click("Preview")
    lead.click("Go back to the form", "link")
    lead.sees("What you typed is back")
    lead.click("Use YAML instead")
    lead.click("Preview")
    lead.click("Save this version")
    lead.sees("Saved as helpful, version 2")
    lead.sees("Kind?")
    lead.page.wait_for_function("() => !JSON.stringify(sessionStorage).includes('goldsmith:')")


def test_my_labels_gives_a_case_the_width_of_a_phone(team, at):
    team.labelled("good", "good", input="Where is the refund for my order?", actual_output="Sent.")
    phone = at(team.first, "labels/", **PHONE)
    assert phone.page.locator("td").first.bounding_box()["width"] > 300
