import json
import time

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone

from accounts.members import add_member
from exchange import tasks, uploads
from exchange.importing.imports import Options
from exchange.models import Part, Upload
from goldsmith.server.worker import running_worker
from goldsmith_core import leases
from labeling.models.labels import Exposure
from tests.sources import case_rows
from tests.team import Team

API = "/api/v1/projects/support/"
ODD = "Ask,Actual Output,Row\nHi,<b>Hello</b>,1\n"


def file(text, name="cases.csv"):
    return SimpleUploadedFile(name, text.encode())


def post(team, text, name="cases.csv", **data):
    return team.api(team.lead).post(
        f"{API}imports/", {"file": file(text, name)} | data, format="multipart"
    )


def test_a_lead_maps_a_column_in_the_preview_and_then_imports(team):
    pages = team.pages(team.lead)
    address = pages.post("/p/support/cases/import/", {"file": file(ODD), "kind": "cases"}).url
    assert "no column named input" in pages.get(address).text
    preview = pages.post(address, {"column-0": "input", "column-2": "ignore"}, follow=True).text
    assert "&lt;b&gt;Hello" in preview
    assert not team.project.cases.exists()
    assert "Added 1 case." in pages.post(address, {"import": ""}, follow=True).text
    case = team.project.cases.get()
    assert (case.content["input"], case.slices) == ("Hi", {})
    assert not Part.objects.exists()


def test_each_question_in_a_preview_can_be_answered_there(team):
    team.add_case()
    pages = team.pages(team.lead)
    text = "By,Ana\ncase,ana,ben,Status\nc1,5,4,1\n"
    address = pages.post("/p/support/cases/import/", {"file": file(text), "kind": "labels"}).url

    def answer(**menus):
        data = {name.replace("column_", "column-"): value for name, value in menus.items()}
        return pages.post(address, data, follow=True).text

    assert "choose row 2 as the header" in pages.get(address).text
    asked = answer(header_row=2)
    assert "is the column Status one person" in asked
    assert '<option value="keep">One reviewer' in asked
    assert "may be stars" in answer(column_3="ignore")
    assert "Read 2 labels" in answer(**{"value-0": "good", "value-1": "best"})
    result = answer(**{"import": ""})
    assert "<bdi>ben</bdi></strong>&nbsp;(1)" in result
    assert "Left out 1 column: Status." in result
    assert team.project.reviews.values_list("lowest", "highest").get() == (2, 3)


def test_the_api_takes_the_same_answers(team):
    team.add_case()
    said = {"header_row": 2, "values": json.dumps({"5": "best"}), "kind": "labels"}
    done = post(team, "By,Ana\ncase,ana\nc1,5\n", **said).data
    assert (done["added"], done["skipped"], done["reviewers"]) == (1, 1, {"ana": 1})


def test_a_refused_upload_is_kept_so_that_another_mapping_can_be_tried(team):
    api = team.api(team.lead)
    preview = post(team, ODD, preview=True).data
    assert preview["columns"][0] == {"heading": "Ask", "read_as": "keep"}
    address = f"{API}imports/{preview['id']}/"
    assert api.post(address).status_code == 400
    assert api.post(address, {"mapping": {"Ask": "input"}}).data["added"] == 1
    assert api.post(address).status_code == 409


def test_the_api_imports_in_one_call(team):
    answer = post(team, ODD, mapping=json.dumps({"Ask": "input"}), batch="may", monitor=True)
    assert (answer.status_code, answer.data["added"]) == (201, 1)
    assert team.project.cases.get().split == "monitor"


@pytest.mark.parametrize(
    ("text", "name", "data"),
    [
        ("in\0put,x\na,b", "a.csv", {}),
        ('["\\ud83d\\u0000"]', "a.json", {}),
        ('{"data": {"\\ud83d": 1}, "annotations": []}', "a.json", {}),
        ("input\na", "a.exe", {}),
        (ODD, "a.csv", {"mapping": '{"Ask": "\\u0000"}'}),
        (ODD, "a.csv", {"mapping": "[1]"}),
        (ODD, "a.csv", {"kind": "scores"}),
        (ODD, "a.csv", {"kind": "labels", "rubric": "none"}),
    ],
)
def test_bad_input_is_a_400_or_a_preview_that_says_why(team, text, name, data):
    assert post(team, text, name, **data).status_code == 400
    preview = post(team, text, name, preview=True, **data)
    assert preview.status_code == 400 or preview.json()["error"]


def test_an_upload_is_its_uploaders_alone(team):
    number = post(team, ODD, preview=True).data["id"]
    other = team.add("other", "lead")
    assert team.api(other).get(f"{API}imports/{number}/").status_code == 404
    assert team.pages(other).get(f"/p/support/cases/import/{number}/").status_code == 404


def queued(team, count=3):
    upload = uploads.store(team.lead, [file(json.dumps(case_rows(count)), "a.json")], Options())
    uploads.revise(upload, Upload.State.QUEUED)
    return upload


def test_a_message_that_comes_twice_imports_once(team):
    upload = queued(team)
    uploads.carry_out(upload.pk)
    uploads.carry_out(upload.pk)
    upload.refresh_from_db()
    assert (upload.state, upload.outcome["added"]) == ("done", 3)


def test_an_upload_whose_worker_died_is_taken_up_once_its_lease_ends(team, time_machine):
    upload = queued(team)
    Upload.objects.update(tries=1, held_until=timezone.now() + leases.LENGTH)
    uploads.carry_out(upload.pk)
    assert (list(uploads.waiting()), team.project.cases.count()) == ([], 0)
    time_machine.move_to(timezone.now() + 2 * leases.LENGTH)
    assert list(uploads.waiting()) == [upload]
    uploads.carry_out(upload.pk)
    assert team.project.cases.count() == 3


def test_an_upload_that_keeps_killing_its_worker_is_given_up(team):
    upload = queued(team)
    Upload.objects.update(tries=uploads.MOST_TRIES)
    uploads.carry_out(upload.pk)
    assert (
        "broke off 3 times" in team.api(team.lead).get(f"{API}imports/{upload.pk}/").data["error"]
    )


def test_an_upload_that_was_cut_short_is_never_imported(team):
    upload = uploads.store(team.lead, [file("input,actual_output\na,b\nc,d\n")], Options())
    upload.parts.update(data=b"input,actual_output\na,b\n")
    tasks.start(upload)
    assert "did not arrive whole" in upload.outcome["error"]
    assert (
        "did not arrive whole"
        in team.pages(team.lead).get(f"/p/support/cases/import/{upload.pk}/").text
    )


def test_the_sweep_throws_away_uploads_after_a_day(team, time_machine):
    post(team, ODD, preview=True)
    tasks.sweep()
    assert Part.objects.exists()
    time_machine.move_to(timezone.now() + 2 * uploads.KEPT_FOR)
    tasks.sweep()
    assert not Upload.objects.exists()


def test_a_queued_upload_is_refused_once_its_uploader_is_no_lead(team):
    upload = queued(team)
    team.add("other", "lead")
    add_member(team.project, team.lead.user.email, "reviewer")
    uploads.carry_out(upload.pk)
    assert not team.project.cases.exists()


@pytest.mark.slow
@pytest.mark.both_engines
def test_a_worker_imports_a_big_file_and_one_whose_message_was_lost(transactional_db, monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "goldsmith.settings")
    team = Team()
    queued(team)  # and never sent
    big = json.dumps(case_rows(1200, filler="x" * 5000))
    assert len(big) > tasks.CASES_AT_ONCE_BYTES
    answer = post(team, big, "big.json", batch="big")
    assert (answer.status_code, team.project.cases.count()) == (202, 0)
    deadline = time.monotonic() + 60
    with running_worker():
        while Upload.objects.filter(state="queued").exists():  # nobody asks how far they are
            assert time.monotonic() < deadline
            time.sleep(0.2)
    assert team.project.cases.count() == 1203


def test_a_few_megabytes_of_cases_need_no_worker(team):
    rows = json.dumps(case_rows(200, filler="x" * 10_000))
    assert (post(team, rows, "cases.json").status_code, team.project.cases.count()) == (201, 200)


def test_whoever_uploads_scores_is_exposed(team):
    case = team.add_case()
    assert post(team, "case,score\nc1,0.5", kind="scores", judge="old").status_code == 201
    assert Exposure.objects.filter(user=team.lead.user, case=case).exists()


def test_an_upload_that_meets_a_full_disk_says_so_and_leaves_the_queue(team):
    upload = queued(team)

    def full(execute, sql, *rest):
        if "exchange_part" in sql:
            raise OSError(28, "No space left on device")
        return execute(sql, *rest)

    with connection.execute_wrapper(full), pytest.raises(OSError, match="No space"):
        tasks.import_upload(upload.pk)
    upload.refresh_from_db()
    assert (upload.state, "The disk is full" in upload.outcome["error"]) == ("refused", True)
