import pytest

from tests.blindness.world import World
from tests.browser.visitor import PHONE
from tests.pages import every_page


@pytest.mark.parametrize(
    "options", [{}, PHONE | {"color_scheme": "dark"}], ids=["light", "dark phone"]
)
def test_every_page_passes_axe_and_fits_the_window(visit, live_server, options):
    world, faults = World(0), {}
    windows = {member: visit(live_server.url, **options) for member in (world.lead, world.first)}
    for member, visitor in windows.items():
        visitor.sign_in(world.pages(member))
    for member, path in every_page(world):
        assert windows[member].page.goto(path).status == 200, path
        faults[path] = windows[member].faults()
    assert "/p/support/rounds/1/" in faults
    assert {path: found for path, found in faults.items() if found} == {}
