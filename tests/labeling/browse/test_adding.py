API = "/api/v1/projects/support/cases/"
GOOD = {"id": "a", "input": "Where?", "actual_output": "Here."}


def test_good_cases_are_kept_bad_ones_are_named_and_a_repeat_adds_nothing(team):
    bad = [{"input": "No answer"}, None, GOOD | {"input": "Other"}, GOOD | {"id": "x" * 200}, {}]
    body = {"batch": "w1", "cases": [bad[0], GOOD, *bad[1:], GOOD | {"id": "b"}]}
    first, again = (team.api(team.lead).post(API, body).json() for _ in range(2))
    assert [(each["added"], each["unchanged"]) for each in (first, again)] == [(2, 0), (0, 2)]
    assert [each["row"] for each in first["rejected"]] == [1, 3, 4, 5, 6]
    assert first["rejected"][0]["error"].startswith("row 1: no actual_output")
    assert set(team.project.cases.values_list("key", "split")) == {
        ("w1/a", "monitor"),
        ("w1/b", "monitor"),
    }
    assert team.project.batches.get().grown_at


def test_a_batch_keeps_its_kind_and_only_a_lead_adds_to_it(team):
    api = team.api(team.lead)
    api.post(API, {"batch": "set", "cases": [GOOD], "monitor": False})
    assert api.post(API, {"batch": "set", "cases": [GOOD | {"id": "b"}]}).json()["added"] == 1
    assert not team.project.cases.filter(split="monitor").exists()
    assert team.api(team.first).post(API, {"batch": "set", "cases": [GOOD]}).status_code > 400
