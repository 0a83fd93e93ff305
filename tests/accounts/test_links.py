import re
from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from accounts import invitations
from accounts.members import add_member
from accounts.models import Link, User
from accounts.sign_in.passwords import reset_url
from goldsmith_core.errors import Refused
from labeling.rounds.capacity import remove_member
from tests.team import Team

PASSWORD = "seven quiet lanterns"
NEW = {"name": "New", "password": PASSWORD}


def invite(team, email="new@example.com"):
    return invitations.invite(team.project, email, "reviewer", team.lead.user)


def signed_in(client):
    return client.get("/").status_code == 200


def test_an_invitation_works_once_and_opening_it_spends_nothing(team, client):
    url = invite(team, "New@Example.com ")
    assert Client().get(url).status_code == 200
    assert client.post(url, NEW).url == "/p/support/"
    assert signed_in(client)
    assert Client().post(url, NEW).status_code == 404
    assert (
        Client().post("/sign-in/", {"username": "NEW@example.com", "password": PASSWORD}).url == "/"
    )


def test_an_invitation_expires(team, client):
    url = invite(team)
    with time_machine.travel(timezone.now() + timedelta(days=7, seconds=1)):
        assert client.post(url, NEW).status_code == 404


def test_a_new_invitation_replaces_the_last_and_neither_is_stored(team, client):
    urls = [invite(team), invite(team)]
    assert [client.get(url).status_code for url in urls] == [404, 200]
    assert urls[1].split("/")[-2] not in str(list(Link.objects.values()))


def test_a_weak_password_is_refused_and_the_link_survives(team, client):
    url = invite(team)
    assert "too common" in client.post(url, {"password": "1234567890"}).text
    assert client.post(url, NEW).status_code == 302


def test_a_leads_link_never_opens_an_account_that_exists(team, client):
    other = Team("other")
    url = invite(team, other.first.user.email)
    client.post(url, NEW)
    assert not signed_in(client)
    assert not User.objects.get(pk=other.first.user_id).has_usable_password()
    assert other.pages(other.first).post(url).url == "/p/support/"


def test_the_operators_link_sets_a_first_password_and_no_later_one(team):
    outcomes = []
    for _ in range(2):
        client = Client()
        client.post(invitations.invite(team.project, team.first.user.email, "reviewer", None), NEW)
        outcomes.append(signed_in(client))
    assert outcomes == [True, False]


def test_a_lead_who_leaves_takes_their_links_along(team, client):
    url = invite(team)
    with pytest.raises(Refused, match="only lead"):
        remove_member(team.lead, None)
    add_member(team.project, team.first.user.email, "lead")
    remove_member(team.lead, None)
    assert client.get(url).status_code == 404


def test_with_mail_the_link_goes_to_the_invitee_and_not_to_the_lead(team, settings, mailoutbox):
    settings.EMAIL_HOST = "localhost"
    body = {"email": "new@example.com", "role": "reviewer"}
    sent = team.api(team.lead).post("/api/v1/projects/support/invitations/", body).json()
    assert (sent["mailed"], sent["invite_url"]) == (True, None)
    assert Client().post(re.search(r"http\S+", mailoutbox[0].body)[0], NEW).status_code == 302


def test_the_set_up_link_is_offered_only_while_nobody_can_sign_in(db, client):
    client.post(invitations.set_up_link(), NEW | {"email": "first@example.com"})
    assert client.post("/", {"name": "My Project", "held_out": 0.5}).url == "/p/my-project/"
    assert invitations.set_up_link() is None


def test_a_reset_link_works_once(team, client):
    url = reset_url(team.first.user)
    client.post(client.get(url).url, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert signed_in(client)
    assert "no longer works" in Client().get(url).text


def test_asking_for_a_reset_does_not_tell_who_has_an_account_or_flood_them(
    team, client, settings, mailoutbox
):
    settings.EMAIL_HOST = "localhost"
    addresses = [team.first.user.email, team.first.user.email, "nobody@example.com"]
    assert len({client.post("/password/", {"email": email}).text for email in addresses}) == 1
    assert [message.to for message in mailoutbox] == [addresses[:1]]


@pytest.fixture
def impostor(team):
    """A lead who accepted their own invitation for a colleague's address, and made a token."""
    pages = Client()
    pages.post(invite(team), NEW)
    return pages, team.api(team.project.members.get(user__email="new@example.com"))


def test_an_account_from_a_leads_link_joins_no_other_project_without_a_new_link(team, impostor):
    (pages, api), colleague = impostor, Client()
    url = invitations.invite(Team("other").project, "new@example.com", "lead", None)
    assert pages.get("/p/other/").status_code == 404
    assert api.get("/api/v1/projects/other/").status_code == 404
    assert colleague.post(url, {"password": "another long password"}).url == "/p/other/"
    assert not signed_in(pages)
    assert api.get("/api/v1/projects/other/").status_code == 401


def test_a_reset_link_proves_the_address_and_ends_the_old_tokens(team, impostor, client):
    form = client.get(reset_url(User.objects.get(email="new@example.com"))).url
    client.post(form, dict.fromkeys(["new_password1", "new_password2"], "another long password"))
    invitations.invite(Team("other").project, "new@example.com", "lead", None)
    assert client.get("/p/other/").status_code == 200
    assert impostor[1].get("/api/v1/projects/other/").status_code == 401


def test_a_link_that_was_mailed_proves_the_address(team, client, settings, mailoutbox):
    settings.EMAIL_HOST = "localhost"
    invitations.send(team.project, "new@example.com", "reviewer", team.lead.user)
    client.post(re.search(r"http\S+", mailoutbox[0].body)[0], NEW)
    assert User.objects.get(email="new@example.com").address_is_proven
