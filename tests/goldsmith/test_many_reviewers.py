"""Twenty people label at once, over HTTP. benchmarks/many_reviewers.py has the full size."""

import json

import pytest

from accounts.tokens import create_token
from tests.commands import run
from tests.reviewing import count_cases, label_at_once

CASES, PEOPLE = 60, 20


@pytest.mark.slow
@pytest.mark.both_engines
def test_each_case_gets_exactly_n_labels_from_n_people(live_server, team, tmp_path):
    team.add_cases(CASES)
    tokens = [create_token(team.add(f"r{n}").user, None) for n in range(PEOPLE)]
    team.open_round()
    assert label_at_once(live_server.url, "support", tokens) == {201: 2 * CASES, 200: PEOPLE}
    run("export", "labels", "support", "--rubric", "helpful", "--out", file := tmp_path / "l.json")
    assert count_cases(json.loads(file.read_text())) == {(2, 2): CASES}
    assert run("verify")["ok"]
