import base64
import json

import pytest


@pytest.mark.parametrize("position", ["abc", "%00", "1.5", ""])
def test_a_cursor_that_no_list_gave_out_is_refused(team, position):
    cursor = base64.b64encode(f"p={position}".encode()).decode()
    answer = team.api(team.lead).get("/api/v1/projects/support/audit/", {"cursor": cursor})
    assert (answer.status_code, "cursor" in answer.json()["detail"]) == (400, True)


def test_a_list_is_walked_by_its_own_cursors(team):
    for number in range(50):
        team.add(f"extra{number}")
    api = team.api(team.lead)
    first = api.get("/api/v1/projects/support/members/").json()
    assert len(first["results"]) + len(api.get(first["next"]).json()["results"]) == 54


@pytest.mark.parametrize(
    ("call", "body"),
    [
        ("invitations", {"email": "new@support.example", "role": "\ud800"}),
        ("rounds", {"rubrics": ["helpful"], "where": {"\ud800": None}}),
    ],
)
def test_an_error_that_quotes_half_a_character_is_still_sent(team, call, body):
    answer = team.api(team.lead).post(
        f"/api/v1/projects/support/{call}/", json.dumps(body), content_type="application/json"
    )
    assert answer.status_code == 400
