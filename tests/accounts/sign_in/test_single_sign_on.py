"""Against a real OpenID Connect provider on loopback."""

import httpx2
import pytest
from django.test import Client
from oidc_provider_mock import run_server_in_thread

from accounts import invitations
from accounts.models import User
from accounts.sign_in.single_sign_on import with_userinfo

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

PASSWORD = "seven quiet lanterns"


@pytest.fixture(scope="module")
def issuer():
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread(require_nonce=True) as server:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")  # the provider refuses plain HTTP
        yield f"http://localhost:{server.server_port}"


@pytest.fixture
def returning(issuer, settings):
    """Sign in at the provider, and give the address that it sends the browser back to."""
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = issuer, "id", "key"

    def from_provider(client, email, *, subject="one", verified=True, then=""):
        httpx2.put(f"{issuer}/users/{subject}", json={"email": email, "email_verified": verified})
        there = client.get("/sign-in/provider/", {"next": then}).url
        return httpx2.post(there, data={"sub": subject}).headers["location"]

    return from_provider


def who(client):
    return User.objects.filter(pk=client.session.get("_auth_user_id")).first()


def test_a_member_signs_in_and_lands_where_they_were_going(team, client, returning):
    back = returning(client, team.first.user.email.upper(), then="/p/support/desk/")
    assert client.get(back).url == "/p/support/desk/"
    assert who(client) == team.first.user
    assert invitations.set_up_link() is None


def test_it_never_sends_the_browser_to_another_site(team, client, returning):
    assert client.get(returning(client, team.first.user.email, then="//example.com/")).url == "/"


def test_someone_invited_joins_with_no_link(team, client, returning):
    invitations.invite(team.project, "new@example.com", "reviewer", team.lead.user)
    client.get(returning(client, "new@example.com"))
    assert client.get("/p/support/").status_code == 200


@pytest.mark.parametrize(
    ("email", "verified", "why"),
    [
        ("new@example.com", True, "not been invited"),
        ("lead@support.example", False, "not verified"),
    ],
)
def test_a_stranger_and_an_unverified_address_are_turned_away(
    team, client, returning, email, verified, why
):
    assert why in client.get(returning(client, email, verified=verified), follow=True).text
    assert who(client) is None


def test_an_address_that_passes_to_someone_else_does_not_open_the_account(team, returning):
    outcomes = []
    for subject in ("one", "two"):
        client = Client()
        client.get(returning(client, team.first.user.email, subject=subject))
        outcomes.append(who(client))
    assert outcomes == [team.first.user, None]


def test_a_return_address_works_only_in_the_browser_that_left(team, client, returning):
    back = returning(Client(), team.first.user.email)
    assert "did not confirm" in client.get(back, follow=True).text
    assert who(client) is None


def test_whoever_chose_the_accounts_password_is_locked_out(team, client, returning):
    team.first.user.set_password(PASSWORD)
    team.first.user.save()
    pages, api = team.pages(team.first), team.api(team.first)
    client.get(returning(client, team.first.user.email))
    assert (pages.get("/").status_code, api.get("/api/v1/projects/").status_code) == (302, 401)
    assert not who(client).has_usable_password()


def test_with_no_provider_there_is_no_such_page(db, client):
    assert client.get("/sign-in/provider/").status_code == 404


@pytest.mark.parametrize(
    ("vouched", "verified"), [("a@example.com", True), ("b@example.com", None)]
)
def test_the_provider_is_asked_when_its_token_does_not_say_verified(vouched, verified):
    token = {"sub": "one", "email": "a@example.com"}
    userinfo = {"sub": "one", "email": vouched, "email_verified": True}
    assert with_userinfo(token, lambda: userinfo).get("email_verified") is verified
