import io
import json

import pytest
import time_machine
import yaml
from django.urls import reverse

from adjudication import rulings
from goldens import stages
from goldens.batches.regressions import set_regression_golden
from goldens.models import ArchivePart, RegressionGolden
from goldens.release_folder import archive
from goldens.release_folder.archive import check_folder_is_free, unpacked
from goldens.release_folder.goldens_on_disk import GoldensOnDisk
from goldens.release_folder.judge_file import plan_of
from goldens.release_folder.lock import long_digest
from goldens.releases.diff import difference
from goldens.releases.making import export_release, make_release
from goldens.releases.options import ReleaseOptions
from goldens.releases.status import release_status
from goldsmith.erasure.cases import erase_case
from goldsmith.invariants import find_problems
from goldsmith_core.errors import Refused
from labeling.models.labels import Exposure
from metrics.calibration.calibrations import current_calibration
from metrics.calibration.scored_gold import scored_gold_of
from metrics.judge.engine import reading
from metrics.judge.engine.hashing import digest
from metrics.runs.models import Score
from metrics.stats import thresholds
from tests.goldens.released import LOOSE, exported, ready, with_gold
from tests.judging import geval
from tests.metrics.calibration.scored import calibrated, scored, sound
from tests.team import RUBRIC

API = "/api/v1/projects/support/metrics/helper/"
PROMISED = """metric_id metric_version deepeval_api judge_policy steps_hash rubric_version threshold
dataset_version application_version owner calibration"""


def files(release):
    return unpacked(export_release(release, None))


def overrule(team, case):
    rulings.rule(team.review(case), None, band="weak", cause="rubric", reason="On reflection.")


def test_a_release_has_its_files_and_each_golden_its_provenance(team):
    folder = files(make_release(ready(team), None))
    assert {"goldens.json", "contract.yaml", "report.html", "test_helper.py"} <= folder.keys()
    contract = yaml.safe_load(folder["contract.yaml"])
    assert set(PROMISED.split()) <= contract.keys()
    assert contract["calibration"]["verified"]
    gold = json.loads(folder["goldens.json"])[0]["additional_metadata"]["gold"]
    assert (gold["band"], gold["settled"], gold["split"]) == ("good", "unanimous", "tune")
    assert [label["reviewer"][:9] for label in gold["labels"]] == ["reviewer-"] * 2
    assert find_problems() == []


def test_it_names_no_person_and_holds_no_sealed_score(team):
    judge = ready(team)
    review = team.labelled("good", "good")
    Score.objects.create(judge=judge, case=review.case, value=0.9)
    Score.objects.filter(case__in=team.held_out).update(reason="SEALED")
    calibrated(team, "helper", check=True, **LOOSE)
    folder = files(make_release(judge, team.lead.user))
    assert not [name for name, data in folder.items() if b"@support" in data or b"SEALED" in data]
    plan, sealed = json.loads(folder["judge.json"]), {case.key for case in team.held_out}
    assert {(q["passed"], q["of"]) for q in plan["questions"] if q["golden"] in sealed} == {(0, 0)}
    assert sealed.isdisjoint(golden["golden"] for golden in plan["tune"])


def test_a_rubrics_text_is_data_in_the_folder_and_text_on_the_card(team):
    plain = files(make_release(ready(team), None))
    team.rubric = team.add_rubric(
        RUBRIC.replace("Wrong.", '\'<script>"""; import os\''), wording_only=True
    )
    judge = geval(team, steps=['"""); raise SystemExit'])
    with_gold(team, judge, [True, False])
    calibrated(team, "helper", threshold=0.5)
    hostile = files(make_release(judge, None, reason="New wording."))
    assert {n: c for n, c in hostile.items() if n.endswith(".py")}.items() <= plain.items()
    assert b"<script>" not in hostile["report.html"]
    assert b"&lt;script&gt;" in hostile["report.html"]


def test_it_exports_to_the_same_bytes_whatever_happens_later(team):
    judge = ready(team)
    release = make_release(judge, None)
    api = team.api(team.lead)
    first = api.get(f"{API}releases/1/download/").content
    assert make_release(judge, None) == release
    overrule(team, team.tune[0])
    geval(team, steps=["Something else."])
    assert api.get(f"{API}releases/1/download/").content == first
    assert api.get(f"{API}releases/1/").json()["stale"] == ["the gold of 1 case changed"]
    assert Exposure.objects.filter(user=team.lead.user).count() == 36


def test_a_stale_or_missing_calibration_is_not_released(team):
    judge = ready(team)
    with pytest.raises(Refused, match="no threshold"):
        make_release(geval(team, "other"), None)
    overrule(team, team.tune[0])
    with pytest.raises(Refused, match="gold of 1 case changed"):
        make_release(judge, None)


def test_a_new_threshold_needs_a_reason_and_the_diff_names_each_change(team):
    judge = ready(team)
    first = make_release(judge, None, must_pass=["c1"])
    overrule(team, team.tune[1])
    [added] = with_gold(team, judge, [True])
    calibrated(team, "helper", threshold=0.8)
    with pytest.raises(Refused, match="so give a reason"):
        make_release(judge, None)
    second = make_release(judge, None, reason="Stricter before the sale.")
    found = difference(first, second, None)
    assert (second.version, second.terms["must_pass"]) == (2, ["c1"])
    assert (found["cases_added"], found["threshold_changed"]["to"]) == ([added.key], 0.8)
    assert found["gold_changed"] == [
        {"case": "c2", "from": "good (acceptable)", "to": "weak (unacceptable)"}
    ]
    assert (
        "1 case added; verdicts changed on 1 case"
        in team.pages(team.lead).get("/p/support/releases/helper/2/?against=1").text
    )


def test_named_cases_must_be_goldens_and_a_subset_must_have_open_scores(team):
    judge = ready(team)
    with pytest.raises(Refused, match="nobody is not among the goldens"):
        make_release(judge, None, must_pass=["nobody"])
    with pytest.raises(Refused, match="no visible score"):
        make_release(judge, None, merge_gate=[team.held_out[0].key])


def test_imported_scores_can_be_released_though_not_run(team):
    scored(team, good=[0.9] * 3, bad=[0.1] * 3)
    calibrated(team)
    made = team.api(team.lead).post("/api/v1/projects/support/metrics/recorded/releases/", {})
    assert (made.status_code, made.json()["verified"]) == (201, False)
    with pytest.raises(Refused, match="cannot be run"):
        stages.move(team.project, "recorded", "scheduled", "So.", None)


def test_erasing_a_case_withdraws_the_releases_that_hold_it(team):
    judge = ready(team)
    release = make_release(judge, None)
    erase_case(team.project, "c1", "Asked.", None)
    release.refresh_from_db()
    assert (bytes(release.archive), release_status(release).changes) == (
        b"",
        ["a case in it was erased"],
    )
    with pytest.raises(Refused, match="erased"):
        export_release(release, None)
    assert b'"Question 1"' not in files(make_release(judge, None))["goldens.json"]


def test_a_folder_that_holds_something_else_is_not_overwritten(team, tmp_path):
    (tmp_path / "report.html").write_text("Mine.")
    with pytest.raises(Refused, match="overwritten"):
        check_folder_is_free(tmp_path, "helper")
    check_folder_is_free(folder := exported(ready(team), tmp_path / "own"), "helper")
    with pytest.raises(Refused, match="overwritten"):
        check_folder_is_free(folder, "other")


def test_a_merge_gate_subset_that_could_never_fail_is_refused(team):
    judge = ready(team)
    four = [case.key for case in team.tune[:4]]
    with pytest.raises(Refused, match="too small"):
        make_release(judge, None, merge_gate=four[:3])
    assert make_release(judge, None, merge_gate=four).version == 1
    assert make_release(judge, None, merge_gate=["c1"], must_pass=["c1"]).version == 2
    summary = difference(*team.project.releases.order_by("version"), None)["summary"]
    assert summary.endswith(": the must-pass cases and the merge-gate subset changed.")


def test_a_golden_that_the_judge_cannot_score_is_not_put_to_the_application(team):
    judge = ready(team)
    scored_gold = scored_gold_of(judge)
    goldens = {case.pk: {"name": case.key, **case.content} for case in team.tune}
    talk = {"name": "talk", "turns": [{"role": "user", "content": "Hi"}]}
    asked = (
        current_calibration(judge),
        scored_gold,
        GoldensOnDisk(io.BytesIO(), [*goldens.items(), (0, talk)]),
    )
    assert len(plan_of(*asked, ReleaseOptions())["questions"]) == len(team.tune)
    with pytest.raises(Refused, match="talk has no input"):
        plan_of(*asked, ReleaseOptions(must_pass=["talk"]))


def test_a_version_that_reuses_old_scores_does_not_renew_the_calibrations_date(team):
    with time_machine.travel("2026-01-05T12:00+00:00"):
        ready(team)
    geval(team, steps=["Read the input and the actual output."])
    reverted = geval(team)
    calibrated(team, "helper", check=True, **LOOSE)
    assert make_release(reverted, None).contract["calibration"]["confirmed_on"] == "2026-01-05"


def test_the_page_keeps_the_applications_version_only_for_the_same_cases(team):
    judge, pages = ready(team), team.pages(team.lead)
    make_release(judge, None, application_version="March")

    def released_as_prefilled():
        url = reverse("metric", args=["support", "helper"])
        form = pages.get(url).context["form"]
        pages.post(url, {field.name: field.value() or "" for field in form} | {"action": "release"})
        return list(team.project.releases.order_by("pk").values_list("terms", flat=True))

    assert [terms["application_version"] for terms in released_as_prefilled()] == ["March"]
    with_gold(team, judge, [True])
    calibrated(team, "helper", **LOOSE)
    assert [terms["application_version"] for terms in released_as_prefilled()] == ["March", ""]


@pytest.mark.parametrize("threshold", [0.6, 0.6000001, 0.5999999, 0.1 + 0.5])
def test_the_released_test_passes_the_scores_that_the_calibration_passed(threshold):
    assert (
        reading.passes(0.6, threshold)
        == thresholds.passes(0.6, threshold)
        == (threshold < 0.60000005)
    )


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_fingerprint_is_the_same_whether_the_goldens_are_read_at_once_or_in_turn(count):
    goldens = [{"name": f"é{n}", "a": [n]} for n in range(count)]
    assert long_digest({"v": 1}, iter(goldens), {}, None) == digest([{"v": 1}, goldens, {}, None])


def test_goldens_json_is_laid_out_as_one_indented_list(team):
    text = files(make_release(ready(team), None))["goldens.json"].decode()
    assert text == json.dumps(json.loads(text), indent=1, ensure_ascii=False) + "\n"


def test_a_large_release_is_stored_in_parts_which_an_erasure_reaches(team, monkeypatch):
    monkeypatch.setattr(ArchivePart, "BYTES", 5_000)
    release = make_release(ready(team), None)
    assert release.parts.count() > 1
    assert json.loads(files(release)["goldens.json"])
    assert find_problems() == []
    erase_case(team.project, team.tune[0].key, "Asked.", None)
    assert not release.parts.exists()


def test_a_merge_subset_is_filled_up_to_its_size_and_the_release_says_what_it_catches(team):
    release = make_release(ready(team), None, merge_size=20, merge_gate=["c2"], must_pass=["c9"])
    questions = json.loads(files(release)["judge.json"])["questions"]
    subset = {question["golden"] for question in questions if question["merge_gate"]}
    assert (len(subset), subset >= {"c2", "c9"}) == (20, True)
    said = " ".join(release.contract["forecast"])
    assert "A run over 36 inputs catches a fall of" in said
    assert "A merge-gate run over 20 inputs" in files(release)["README.md"].decode()


def test_a_readme_beside_an_earlier_release_is_not_overwritten(team, tmp_path):
    locked = json.loads((exported(ready(team), tmp_path) / "release.lock").read_text())
    del locked["files"]["README.md"]
    (tmp_path / "release.lock").write_text(json.dumps(locked))
    with pytest.raises(Refused, match=r"README\.md is no part of a release"):
        check_folder_is_free(tmp_path, "helper")


def test_a_monitor_case_is_a_golden_only_if_a_lead_adds_or_names_it(team):
    judge = ready(team)
    first = make_release(judge, None)
    for batch in ("prompt-a", "prompt-b"):
        added, named, _ = with_gold(team, judge, [True] * 3, split="monitor", batch=batch)
    assert make_release(judge, None) == first
    set_regression_golden(first, added.key, None, keep=True)
    second = make_release(judge, None, must_pass=[named.key])
    assert second.cases == [*first.cases, added.pk, named.pk]


def test_a_release_made_after_a_refutation_is_not_said_to_hide_it(team):
    sound(team)
    calibrated(team, check=True)
    judge = team.project.judges.get()
    make_release(judge, None)
    for batch in ("may", "june"):  # the second changes the refutation's figures
        scored(team, good=[0.9] * 4, bad=[0.9] * 18, split="monitor", batch=batch)
        after = team.project.releases.filter(version=2).first() or make_release(judge, None)
        assert "later gold refutes it" in files(after)["contract.yaml"].decode().replace(
            "\n   ", ""
        )
        assert release_status(after).changes == []
    pages = team.pages(team.lead)
    assert "Since this release" not in pages.get("/p/support/releases/recorded/2/").text
    assert "is stale" not in pages.get("/p/support/releases/recorded/").text
    assert "Verified no more" in pages.get("/p/support/releases/recorded/1/").text


def test_releasing_again_after_an_upgrade_brings_the_new_test(team, monkeypatch):
    judge = ready(team)
    with monkeypatch.context() as earlier:
        earlier.setattr(archive, "code_files", lambda: {"test": "# An earlier test."})
        first = make_release(judge, None)
    assert b"def test_the_release" in files(make_release(judge, None))["test_helper.py"]
    assert files(first)["test_helper.py"] == b"# An earlier test."


@pytest.mark.parametrize(
    ("acceptable", "said"), [(False, "It passes this bad answer"), (True, "It fails this good")]
)
def test_the_page_says_that_a_judge_cannot_guard_a_case_that_it_misses(team, acceptable, said):
    make_release(judge := ready(team), None)
    [case] = with_gold(team, judge, [acceptable], scores=(0.9, 0.1), split="monitor", batch="may")
    keep = {"action": "keep", "case": case.key}
    page = team.pages(team.lead).post("/p/support/batches/one/?batch=may", keep, follow=True)
    assert (f"cannot guard {case.key}" in page.text, said in page.text) == (True, True)


def test_a_regression_golden_that_has_no_gold_is_named_among_the_cautions(team):
    first = make_release(judge := ready(team), None)
    case = team.add_case(split="monitor", batch="may")
    RegressionGolden.objects.create(metric="helper", case=case)  # as under a new rubric version
    second = make_release(judge, None)
    [caution] = set(second.contract["cautions"]) - set(first.contract["cautions"])
    assert (f": {case.key}." in caution, second.cases) == (True, first.cases)
    page = team.pages(team.lead).get("/p/support/releases/helper/2/").text
    assert "leaves out 1 regression golden" in page
