"""The two worlds, for a sheet's bytes and for what its return discloses."""

import io
import zipfile

import pytest

from tests import commands
from tests.blindness.world import MARKERS, in_both
from tests.sheets import bring_back, filled, make

pytestmark = pytest.mark.django_db


@pytest.mark.slow
def test_a_sheet_has_the_same_bytes_in_both_worlds_and_only_what_the_desk_shows(tmp_path):
    def look(here, clock):
        clock.shift(3600)  # the reviewers' leases end, so every incomplete case is free
        files = [make(tmp_path, "Ann", file=f"sheet.{kind}", round=2) for kind in ("xlsx", "csv")]
        download = here.pages(here.lead).get("/p/support/rounds/2/sheets/2/")
        return [*(file.read_bytes() for file in files), b"".join(download.streaming_content)]

    one, other = in_both(look)
    assert one == other
    workbook, table, download = one
    assert (download, table.count(b"MARK-shown") > 1) == (workbook, True)
    archive = zipfile.ZipFile(io.BytesIO(workbook))
    for text in (b"".join(map(archive.read, archive.namelist())).decode(), table.decode()):
        words = [*MARKERS, "held-out", "tune", "june", "recorded"]
        assert [word for word in words if word in text] == ["MARK-shown"]


@pytest.mark.slow
def test_uploading_a_guess_does_not_tell_whether_it_matched(tmp_path):
    def look(here, clock):
        round = here.open_round(cases=[here.marked_case().pk])
        path = make(tmp_path, "Ann", round=round.number)
        bring_back(filled(path, lambda row, place: {"helpful": ["good", "bad"][here.secret]}))
        guess = bring_back(filled(path, lambda row, place: {"helpful": "good"}))
        audit = here.api(here.lead).get("/api/v1/projects/support/audit/").json()
        return guess, commands.run("round", "list", "support"), audit

    one, other = in_both(look)
    assert one == other
    assert one[0]["reviewers"] == {"Ann": 1}
