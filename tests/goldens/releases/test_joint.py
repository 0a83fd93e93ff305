"""Several judges share one folder and one test."""

import io
import json
import zipfile

import pytest

from goldens import invariants, rechecks
from goldens.gate import gate
from goldens.models import JointRelease, Release
from goldens.runtime.comparisons import DRIFTED, DROPPED, REGRESSED, quality, regression_tries
from goldsmith.erasure.cases import erase_case
from goldsmith.erasure.projects import delete_project
from metrics.runs.models import Score
from tests import commands
from tests.endpoint import Endpoint
from tests.goldens.release_folder.running import run
from tests.goldens.released import LOOSE, ready, with_gold
from tests.judging import geval, policy_on
from tests.metrics.calibration.scored import calibrated, label

TONE = """
id: tone
name: Tone
construct: Is the reply polite?
fields: [input, actual_output]
"""
BOTH = ["support", "--judge", "helper", "--judge", "polite"]


def model(prompt):
    if "is courteous" in prompt:
        return 1 if "rude" in prompt or "Faulty" in prompt else 9
    return 9 if "Sound" in prompt else 1


@pytest.fixture
def endpoint():
    with Endpoint(model) as running:
        yield running


def with_tone(team, cases):
    rubric = team.add_rubric(TONE)
    judge = geval(team, "polite", rubric="tone", steps=["Check that the reply is courteous."])
    good = {case: "Sound" in case.content["actual_output"] for case in cases}
    label(team, {case: ["pass" if ok else "fail"] * 2 for case, ok in good.items()}, rubric)
    for case, ok in good.items():
        Score.objects.create(judge=judge, case=case, repeat=1, value=0.9 if ok else 0.1)


@pytest.fixture
def measured(team, endpoint):
    """Two judges that were run and never calibrated. Tone has no label on the first two cases."""
    policy_on(endpoint)
    cases = with_gold(team, geval(team), [True] * 8 + [False] * 2, slices={"lang": "de"})
    with_tone(team, cases[2:])


def test_one_answer_to_each_input_is_judged_on_every_criterion(measured, endpoint, tmp_path):
    folder = tmp_path / "evals"
    made = commands.run("release", *BOTH, "--provisional", "--out", folder)
    assert (made["version"], made["verified"], made["provisional"]) == (1, False, True)
    assert [file.name for file in folder.rglob("test_*")] == ["test_support.py"]
    result = run(folder, "counted", GOLDSMITH_SCOPE="merge")
    asked = (tmp_path / "asked.txt").read_text().splitlines()
    assert asked == [f"Question {n} {{'lang': 'de'}}" for n in range(1, 11)]
    assert sum("is courteous" in prompt for prompt in endpoint.prompts) == 10
    assert (result.failures, len(endpoint.prompts)) == ([], 20)
    assert (result.log.count("PROVISIONAL. Accepted by"), result.log.count("| Judge ")) == (2, 1)
    said = [result.log, (folder / "README.md").read_text(), commands.attempt("gate", folder).output]
    assert "verified" not in " ".join(said).lower()
    assert gate(folder).problems == []


@pytest.mark.slow
def test_a_baseline_is_recorded_for_each_judge_and_a_fall_names_its_own(measured, tmp_path):
    commands.run("release", *BOTH, "--provisional", "--out", folder := tmp_path / "evals")
    assert "FAILED" in run(folder, "rude", CI="").summary
    assert not list(folder.rglob("baseline.json"))
    assert "This run took 50 answers" in run(folder, "good", CI="").log
    assert len(json.loads((folder / "judges/polite/baseline.json").read_text())["passed"]) == 10
    worse = run(folder, "rude").summary
    assert "polite: QUALITY DROPPED" in worse
    assert ("| helper | passed |" in worse, "| polite | FAILED |" in worse) == (True, True)
    assert run(folder, "hangs", GOLDSMITH_TIMEOUT="0.2").failures == ["THE APPLICATION HUNG"]


@pytest.mark.slow
def test_it_is_verified_only_if_every_judge_is(team, tmp_path):
    ready(team)
    with_tone(team, [*team.tune, *team.held_out])
    calibrated(team, "polite", **LOOSE)
    assert not commands.run("release", *BOTH, "--out", tmp_path)["verified"]
    [problem] = gate(tmp_path).problems
    assert (problem.startswith("polite: "), "--provisional" in problem) == (True, True)
    calibrated(team, "polite", check=True, **LOOSE)
    step = commands.run("status", "support")["next"]
    assert step["command"] == f"goldsmith release {' '.join(BOTH)}"
    made = commands.run("release", *BOTH, "--out", tmp_path)
    assert (made["version"], made["verified"], gate(tmp_path).problems) == (2, True, [])
    assert commands.run("status", "support")["next"]["step"] == "watch"
    assert not commands.run("release", *BOTH, "--version", 1, "--out", tmp_path)["verified"]
    (tmp_path / "judges/polite/judge.json").write_text("{}")
    assert "judges/polite/judge.json was edited" in gate(tmp_path).problems[0]


def test_a_refusal_for_one_judge_releases_none(measured, tmp_path):
    asked = ["--provisional", "--must-pass", "c1", "--out", tmp_path]
    refused = commands.attempt("release", *BOTH, *asked)
    assert (refused.exit_code, "polite: c1 is not among" in refused.output) == (1, True)
    assert not Release.objects.exists()


@pytest.mark.slow
def test_the_main_button_leads_to_one_download(measured, team):
    pages, step = team.pages(team.lead), commands.run("status", "support")["next"]
    assert step["command"] == f"goldsmith release {' '.join(BOTH)} --provisional"
    assert pages.get(step["url"]).text.count(" checked>") == 2
    assert step["url"].replace("&", "&amp;") in pages.get("/p/support/report/polite/").text
    ticked = {"judge": ["helper", "polite"]}
    assert "accept what was measured" in pages.post(step["url"], ticked).text
    shown = pages.post(step["url"], ticked | {"provisional": "on"}, follow=True)
    assert shown.text.count("Accepted by lead@support.example") == 2
    download = pages.get("/p/support/releases/_joint/1/download/").content
    assert "judges/polite/goldens.json" in zipfile.ZipFile(io.BytesIO(download)).namelist()
    api, url = team.api(team.lead), "/api/v1/projects/support/joint-releases/"
    assert api.post(url, {"judges": ["polite", "helper"]}).json()["version"] == 1
    assert api.get(f"{url}1/download/").content == download
    assert commands.run("status", "support")["next"]["step"] != "release"


def test_it_is_verified_withdrawn_and_rechecked_through_its_judges(measured, team, tmp_path):
    commands.run("release", *BOTH, "--provisional", "--out", tmp_path)
    assert list(invariants.problems()) == []
    whole = JointRelease.objects.get().archive
    JointRelease._base_manager.update(archive=b"damaged")
    assert "release 1 of helper, polite is damaged" in next(invariants.problems())
    JointRelease._base_manager.update(archive=whole)
    erase_case(team.project, "c1", "Asked to.", None)
    refused = commands.attempt("release", *BOTH, "--version", 1, "--out", tmp_path)
    assert (refused.exit_code, "erased" in refused.output) == (1, True)
    assert list(invariants.problems()) == []
    assert commands.run("release", *BOTH, "--provisional", "--out", tmp_path)["version"] == 2
    assert len(rechecks.start(team.project, "polite", None).copies) == 8
    team.project.runs.update(state="cancelled")
    delete_project(team.project, "support")
    assert not JointRelease.objects.exists()


def test_the_judges_share_one_per_cent_of_false_alarms():
    assert sum([DROPPED, DRIFTED, REGRESSED]) == pytest.approx(0.01)
    assert (regression_tries(1), regression_tries(20)) == (18, 25)
    questions = [{"golden": n, "passed": 1, "of": 1, "held_out": False} for n in range(8)]
    plan = {"stated_baseline": None, "questions": questions}
    failed = {n: [False] for n in range(8)}  # p = 1/256
    assert [quality(plan | {"criteria": n}, failed).alarm for n in (1, 4)] == [True, False]
