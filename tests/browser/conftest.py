import pytest

from tests.browser.visitor import Visitor


@pytest.fixture
def visit(browser):
    """Opens a browser window. No page in it may throw, or break the content security policy."""
    visitors = []

    def open_window(url, **options):
        visitors.append(Visitor(browser, url, **options))
        return visitors[-1]

    yield open_window
    for visitor in visitors:
        visitor.page.context.close()
    assert [error for visitor in visitors for error in visitor.errors] == []


@pytest.fixture
def at(visit, live_server, team):
    """A member of `team`, signed in, at a path under their project."""

    def open_as(member, path, **options):
        visitor = visit(live_server.url, **options)
        visitor.sign_in(team.pages(member))
        visitor.page.goto(f"/p/support/{path}")
        return visitor

    return open_as
