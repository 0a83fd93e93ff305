import pytest

from tests.blindness.routes import paths, routes
from tests.blindness.world import World
from tests.browser.visitor import PHONE


@pytest.mark.parametrize(
    "options", [{}, PHONE | {"color_scheme": "dark"}], ids=["light", "dark phone"]
)
def test_every_page_passes_axe_and_fits_the_window(visit, live_server, options):
    world, faults = World(0), {}
    windows = []
    for member in (world.lead, world.first):
        windows.append((client := world.pages(member), visit(live_server.url, **options)))
        windows[-1][1].sign_in(client)
    for route in routes():
        found = (
            (visitor, path)
            for path in ([] if route.is_api else paths(route, world.values))
            for client, visitor in windows
            if is_page(client.get(path))
        )
        if visitor_and_path := next(found, None):
            visitor, path = visitor_and_path
            visitor.page.goto(path)
            faults[path] = visitor.faults()
    assert "/p/support/rounds/1/" in faults
    assert {path: found for path, found in faults.items() if found} == {}


def is_page(response):
    shown = response.status_code == 200 and not response.has_header("Content-Disposition")
    return shown and not response.streaming and response.content.lstrip().startswith(b"<!doctype")
