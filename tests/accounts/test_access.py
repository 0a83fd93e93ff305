import pytest
from django.test import Client
from knox.models import AuthToken

from accounts.models import Event
from accounts.tokens import create_token
from goldsmith_core.append_only import RecordIsFinal

PASSWORD = "seven quiet lanterns"


def with_token(token):
    return Client(headers={"Authorization": f"Bearer {token}"})


def test_five_wrong_passwords_block_that_account_in_any_letter_case_and_no_other(team, client):
    for member in (team.first, team.second):
        member.user.set_password(PASSWORD)
        member.user.save()
    email = team.first.user.email

    def attempt(username, password):
        return client.post("/sign-in/", {"username": username, "password": password}).status_code

    for spelling in (email, email.upper(), email.title(), f" {email}", email):
        attempt(spelling, "wrong")
    assert attempt(email, PASSWORD) == 429
    assert attempt(team.second.user.email, PASSWORD) == 302


def test_a_token_is_stored_hashed_and_stops_working_when_revoked(team):
    token = create_token(team.first.user, None)
    assert token not in str(list(AuthToken.objects.values()))
    assert with_token(token).get("/api/v1/projects/").status_code == 200
    assert team.api(team.second).delete(f"/api/v1/tokens/{token[:15]}/").status_code == 404
    team.pages(team.first).post("/account/", {"revoke": token[:15]})
    assert with_token(token).get("/api/v1/projects/").status_code == 401


def test_a_token_that_only_starts_right_is_refused(team):
    token = create_token(team.first.user, None)
    assert with_token(token[:15] + "0" * 49).get("/api/v1/projects/").status_code == 401


def test_a_browser_session_does_not_open_the_api(team):
    assert team.pages(team.lead).get("/api/v1/projects/").status_code == 401


@pytest.mark.parametrize("part", ["team", "team/audit", "disputes", "rounds", "rubrics"])
def test_a_leads_page_looks_to_a_reviewer_like_one_that_does_not_exist(team, part):
    assert team.pages(team.lead).get(f"/p/support/{part}/").status_code == 200
    assert team.pages(team.first).get(f"/p/support/{part}/").status_code == 404


def test_only_a_lead_creates_a_project(team):
    answers = [
        team.api(m).post("/api/v1/projects/", {"slug": "p"}) for m in (team.first, team.lead)
    ]
    assert [answer.status_code for answer in answers] == [403, 201]


def test_the_audit_trail_says_who_did_what_and_cannot_be_edited(team):
    api = team.api(team.lead)
    api.delete(f"/api/v1/projects/support/members/{team.third.pk}/")
    latest = api.get("/api/v1/projects/support/audit/").json()["results"][0]
    assert (latest["actor"], latest["detail"]) == (team.lead.user.email, team.third.user.email)
    with pytest.raises(RecordIsFinal):
        Event.objects.all().delete()


def test_pages_carry_a_strict_policy_and_are_never_stored(team):
    headers = team.pages(team.first).get("/p/support/").headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert "no-store" in headers["Cache-Control"]


@pytest.mark.parametrize("path", ["/p/support/rubrics/a%00b/", "/p/support/disputes/?show=%00"])
def test_a_nul_in_an_address_is_refused(team, path):
    assert team.pages(team.lead).get(path).status_code == 400
