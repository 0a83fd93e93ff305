import json

from labeling.cases.browse import search
from tests.browser.visitor import Visitor
from tests.team import Team


def test_a_lead_uploads_maps_searches_and_downloads(browser, live_server, tmp_path, monkeypatch):
    monkeypatch.setattr(search, "WINDOW", 4)
    team, lead = Team(), Visitor(browser, live_server.url)
    rows = [f"{n:03};Where is parcel {n}?;On its way.;delivery" for n in range(12)]
    (tmp_path / "tickets.csv").write_text("\n".join(["ID;Ask;Actual Output;Topic", *rows]))
    lead.sign_in(team.pages(team.lead))
    lead.page.goto("/p/support/cases/")
    lead.click("Import a file", "link")
    lead.page.set_input_files("[name=file]", tmp_path / "tickets.csv")
    lead.click("Upload and preview")
    lead.page.get_by_label("Ask").select_option("input")
    lead.click("Update the preview")
    lead.sees("Where is parcel 0?")
    lead.click("Import cases")
    lead.sees("Added 12 cases.")

    lead.click("See the cases", "link")
    lead.fill(q="PARCEL 11")
    lead.click("Filter")
    lead.sees("No further case matches.")  # it went on through three windows by itself
    lead.click("011", "link")
    lead.sees("Where is parcel 11?")

    lead.page.goto("/p/support/cases/export/")
    lead.page.get_by_label("Format").select_option("JSON")
    with lead.page.expect_download() as download:
        lead.click("Download")
    assert json.loads(download.value.path().read_text())[7]["id"] == "007"
    assert lead.errors == []
