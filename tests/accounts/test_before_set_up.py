from accounts.models import User


def test_sign_in_names_the_set_up_link_until_someone_has_an_account(db, client):
    page = client.get("/", follow=True).text
    assert ("set-up link" in page, "project's lead" in page) == (True, False)
    first = User(email="ana@example.com")
    first.set_password("seven quiet lanterns")
    first.save()
    page = client.get("/", follow=True).text
    assert ("set-up link" in page, "project's lead" in page) == (False, True)
