from adjudication.models import Cause, Ruling
from exchange.files.rulings import ACTIONS, CAUSES


def test_a_file_can_name_every_action_and_cause_that_is_stored():
    assert (list(ACTIONS), list(CAUSES)) == (Ruling.Action.values, Cause.values)
