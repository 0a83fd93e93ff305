import pytest
from django.db import connection

from adjudication import rulings
from goldsmith.invariants import find_problems


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        ("UPDATE labeling_label SET band = 2", "state that its labels and slots do not give"),
        ("UPDATE labeling_label SET band = 9 WHERE band = 2", "no band of its rubric"),
        ("UPDATE labeling_label SET number = 2", "lost one of a reviewer's labels"),
        ("DELETE FROM labeling_label WHERE band = 2", "filled slot with no label"),
        ('UPDATE labeling_case SET content = \'{"input": "x"}\'', "has changed since"),
        ("UPDATE labeling_tally SET count = count + 1", "the total cases is 2, not 1"),
        ("UPDATE labeling_sheet SET standing = 0", "does not stand on its latest ruling"),
        ("DELETE FROM adjudication_ruling", "does not stand on its latest ruling"),
        ("UPDATE adjudication_ruling SET number = 2", "lost a ruling"),
    ],
)
def test_verify_names_damage(team, damage, problem):
    rulings.rule(team.labelled("weak", "good"), None, band="good", cause="rubric", reason="So.")
    assert find_problems() == []
    with connection.cursor() as cursor:
        cursor.execute(damage)
    assert problem in "\n".join(find_problems())
