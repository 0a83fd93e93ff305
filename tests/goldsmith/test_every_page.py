import pytest

from tests.blindness.world import World
from tests.pages import every_page


@pytest.mark.slow
def test_every_page_opens_for_a_lead_or_a_reviewer(db):
    world = World(0)
    assert (world.lead, "/p/support/rounds/1/") in every_page(world)
