"""What an import's cases are for, and taking them back."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from goldsmith.invariants import find_problems
from labeling.rounds.opening import open_round
from labeling.rounds.selection import Selection
from tests.commands import attempt, run
from tests.judging import judge_with

IMPORT = "/p/support/cases/import/"


def rows(start, count=4):
    lines = (f"n{n},Asked {n},Answered {n}" for n in range(start, start + count))
    return "\n".join(["id,input,actual_output", *lines])


@pytest.fixture
def load(team, tmp_path):
    def load(start, *options, call=run):
        (tmp_path / "cases.csv").write_text(rows(start))
        return call("import", "cases", "support", tmp_path / "cases.csv", *options)

    return load


def splits(team, batch):
    return set(team.project.cases.filter(batch__name=batch).values_list("split", flat=True))


@pytest.mark.parametrize(
    ("use", "said"), [("monitor", "real answers"), ("experiment", "as an experiment")]
)
def test_the_link_decides_and_the_preview_says_where_the_cases_go(team, use, said):
    def upload(batch):
        file = SimpleUploadedFile("week.csv", rows(0).encode())
        return pages.post(IMPORT, {"file": file, "kind": "cases", "use": use, "batch": batch})

    pages = team.pages(team.lead)
    assert re.search(rf'value="{use}"[^>]*checked', pages.get(f"{IMPORT}?use={use}").text)
    assert "Give the batch a name" in upload("").text
    preview = upload("w1").url
    assert re.search(f"The cases go into the batch w1, .*{said}", pages.get(preview).text)
    pages.post(preview, {"import": ""})
    assert splits(team, "w1") == {"monitor"}
    assert team.project.batches.get(name="w1").experiment == (use == "experiment")


def test_a_batch_stays_what_it_is(team, load):
    load(0)
    assert "holds cases that calibrate" in load(10, "--monitor", call=attempt).stderr
    assert "a name" in load(10, "--experiment", call=attempt).stderr
    load(10, "--batch", "w1", "--monitor")
    assert "real answers" in load(20, "--batch", "w1", call=attempt).stdout
    assert splits(team, "w1") == {"monitor"}
    assert "is no experiment" in load(30, "--batch", "w1", "--experiment", call=attempt).stderr


@pytest.mark.both_engines
def test_a_withdrawn_import_leaves_the_other_cases_and_can_be_imported_again(team, load):
    load(0)
    wrong = load(10)["case_import"]
    load(20)
    before = team.project.cases.count()
    done = run("import", "withdraw", "support", f"cases-{wrong}", "--reason", "Meant to watch")
    assert (done, team.project.cases.count()) == ({"removed": 4}, before - 4)
    assert not team.project.cases.filter(key="n10").exists()
    listed = run("import", "list", "support", "--cases")
    assert [bool(one["withdrawn_at"]) for one in listed] == [False, True, False]
    named = load(10, "--batch", "w1")["case_import"]
    team.pages(team.lead).post(f"{IMPORT}cases/{named}/withdraw/", {"reason": "Again"})
    assert not team.project.batches.filter(name="w1").exists()
    load(10, "--batch", "w1", "--monitor")
    assert (splits(team, "w1"), find_problems()) == ({"monitor"}, [])


@pytest.mark.parametrize("what", ["round", "pool", "score", "example", "erasure"])
def test_an_import_that_something_rests_on_stays_whole(team, load, what):
    number = load(0, "--batch", "w1")["case_import"]
    last, before = team.project.cases.latest("pk"), team.project.cases.count()
    if what == "round":
        open_round(team.project, [team.rubric], None, selection=Selection(batch="w1"))
    elif what == "pool":
        last.batch.samples.create(rubric=team.rubric, pool=[[last.pk, last.pk]], cases=[])
        last.batch.cases.create(project=team.project, key="stays", content={}, split="tune")
        before += 1
    elif what == "score":
        judge_with(team, {last: 0.5})
    elif what == "example":
        team.rubric.example_cases.add(last)
    else:
        team.project.cases.filter(pk=last.pk).update(erased_at=timezone.now())
    url = f"/api/v1/projects/support/case-imports/{number}/withdrawal/"
    assert team.api(team.lead).post(url, {"reason": "A slip"}).status_code == 409
    assert team.project.cases.count() == before
