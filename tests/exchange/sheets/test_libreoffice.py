"""A sheet that the real LibreOffice has opened, filled in, sorted and saved."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from django.db import transaction

from adjudication.gold import gold_for
from labeling.models.labels import Label
from labeling.review.assignment import next_assignment
from labeling.review.labels import LabelChoice, save_labels
from tests.sheets import bring_back, make, rows_of

ANSWERS = [
    "=1+1",
    "'=quoted",
    "007",
    "1/2",
    "TRUE",
    "  spaced  ",
    "two\r\nlines\ttabbed",
    "a bell \x07 and _x000D_",
    'שלום, "world"; 你好 🙂',
    "<r>markup</r>",
    "word " * 900,
    "Plain.",
]
STARS = """
id: stars
name: Stars
construct: How many?
fields: [input, actual_output]
acceptable_from: 6
bands:
  - {name: "1/2", scores: [0, 2], description: Half.}
  - {name: "1", scores: [3, 5], description: One.}
  - {name: "02", scores: [6, 10], description: Two.}
"""


@pytest.mark.slow
def test_it_gives_the_same_gold_as_the_same_labels_at_the_desk(team, tmp_path):
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice, and python3-uno")
    typed, stars = {}, team.add_rubric(STARS)
    for n, answer in enumerate(ANSWERS):
        team.add_case(input=f"Question {n:02}", actual_output=answer)
        bands = {
            "helpful": team.rubric.spec.bands[n % 4].name,
            "stars": stars.spec.bands[n % 3].name,
        }
        typed[f"Question {n:02}"] = bands | {"note": f"={n}+1, für Sie"}
    team.open_round(team.rubric, stars)
    while given := next_assignment(team.first):
        save_labels(team.first, given, [LabelChoice("helpful", "good"), LabelChoice("stars", "1")])

    def outcome(label):
        with transaction.atomic():
            label()
            labels = set(
                Label.objects.values_list("review", "reviewer__name", "band", "note", "blind")
            )
            found = gold_for(team.rubric), gold_for(stars), labels
            transaction.set_rollback(True)
        return found

    def at_the_desk():
        while given := next_assignment(team.second):
            cells = typed[given.case.content["input"]]
            choices = [
                LabelChoice(name, cells[name], cells["note"]) for name in ("helpful", "stars")
            ]
            save_labels(team.second, given, choices)

    expected = outcome(at_the_desk)
    assert [len(part) for part in expected] == [6, 8, 48]
    sheet = make(tmp_path, team.second.user.email)
    script = Path(__file__).with_name("in_libreoffice.py")
    subprocess.run(["/usr/bin/python3", script, sheet, json.dumps(typed)], check=True, timeout=200)
    for saved in (tmp_path / "saved.xlsx", tmp_path / "saved.csv"):
        assert [row["Question"] for row in rows_of(saved)] == sorted(typed, reverse=True)
        assert outcome(lambda saved=saved: bring_back(saved)) == expected
