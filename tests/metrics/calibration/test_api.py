import pytest

from labeling.models.labels import Exposure
from tests.metrics.calibration.scored import scored, sound

PROJECT = "/api/v1/projects/support/"
JUDGE = f"{PROJECT}calibrations/recorded/"


@pytest.fixture
def api(team):
    return team.api(team.lead)


def test_agreement_has_the_documented_figures(team, api):
    sound(team, 1)
    report = api.get(f"{PROJECT}agreement/", {"rubric": "helpful", "judge": "recorded"}).json()
    assert report["humans"]["verdict"]["percent"].keys() == {"value", "low", "high", "n"}
    assert report["judge"]["spearman_by_group"].keys() == {"value", "why"}
    assert (report["cases"], report["judge"]["auc"]["value"]) == (42, 1)
    assert not Exposure.objects.exists()


def test_limits_calibration_check_and_unsealing(team, api):
    sound(team, 20)
    assert api.get(JUDGE).status_code == 400
    assert api.post(f"{PROJECT}limits/helpful/", {"max_false_pass": 0.2}).status_code == 200
    assert api.post(JUDGE).json()["outlook"]["chance_to_pass"] > 0.5
    assert api.post(JUDGE, {"check": True}).json()["verified"]
    assert api.get(JUDGE).json()["held_out"]["true_fail"] == 20
    assert [check["number"] for check in api.get(f"{JUDGE}checks/").json()["checks"]] == [1]
    assert api.get(f"{PROJECT}calibrations/").json()["judges"][0]["calibration"]["met_limits"]
    assert "cannot be undone" in api.post(f"{PROJECT}unseal/").json()["detail"]
    assert api.post(f"{PROJECT}unseal/", {"confirm": True}).json() == {"unsealed": 40}


def test_errors_are_paged_and_can_be_sent_to_review(team, api):
    scored(team, good=[0.9] * 2, bad=[0.9] * 51, slices={"language": "de"})
    first = api.get(f"{JUDGE}errors/", {"threshold": 0.5}).json()
    assert (len(first["results"]), Exposure.objects.count()) == (50, 50)
    assert [row["case"] for row in api.get(first["next"]).json()["results"]] == ["c53"]
    assert api.get(f"{JUDGE}slices/").json()["rows"][0]["cases"] == 53
    sent = api.post(f"{JUDGE}fresh-review/", {"cases": 1, "threshold": 0.5})
    assert (sent.status_code, sent.json()) == (201, {"round": 1, "cases": 2})


def test_a_batch_has_a_rate_its_worst_answers_and_a_sample(team, api):
    scored(team, good=[0.9, 0.2], batch="may", split="monitor")
    team.add_cases(4, batch="may", split="monitor")
    assert api.get(f"{JUDGE}estimate/", {"batch": "may"}).json()["raw"]["value"] == 0.5
    assert api.get(f"{JUDGE}worst/", {"batch": "may"}).json()["cases"][0]["score"] == 0.2
    assert api.post(f"{JUDGE}sample/", {"batch": "may", "size": 3}).json()["cases"] == 3


@pytest.mark.parametrize("value", ["nan", "inf", -1, 10**400, "\x00", [], "x"])
def test_bad_input_is_a_400(team, api, value):
    scored(team, good=[0.9], bad=[0.9])
    posts = [(JUDGE, name) for name in ("threshold", "false_pass_cost", "max_false_pass")]
    posts += [(f"{JUDGE}sample/", "size"), (f"{JUDGE}fresh-review/", "cases")]
    assert {api.post(path, {name: value}).status_code for path, name in posts} == {400}
    gets = [(f"{PROJECT}agreement/", name) for name in ("rubric", "judge", "epsilon", "threshold")]
    gets += [(f"{JUDGE}errors/", "page"), (f"{JUDGE}estimate/", "batch")]
    asked = [api.get(path, {"rubric": "helpful", name: str(value)}) for path, name in gets]
    assert {response.status_code for response in asked} == {400}
