"""A sheet, from the round's page and back to it."""

from tests.sheets import filled


def test_a_lead_sends_a_sheet_and_takes_it_back_half_done(team, at, tmp_path):
    team.add_cases(4)
    team.open_round(reviewers=1)
    lead = at(team.lead, "rounds/1/")
    lead.page.get_by_text("Make a sheet").click()
    lead.page.get_by_label("Who is it for?").fill("Dr Lee")
    lead.page.get_by_role("button", name="Make the sheet").dblclick()
    lead.sees("Sheet 1 reserves 4 cases for Dr Lee")
    assert lead.faults() == []
    with lead.page.expect_download() as download:
        lead.click("Download", "link")
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    filled(path, lambda row, place: {"helpful": ["good", "bad", "unsure", ""][place]})
    lead.page.get_by_label("A sheet that has come back").set_input_files(path)
    lead.click("Upload and preview")
    lead.sees("marked unsure: row 4")
    lead.click("Import labels")
    lead.sees("2 cases went back to the queue")
    lead.page.goto("/p/support/rounds/1/")
    assert "Back\t2 of 4" in lead.page.get_by_role("region", name="Sheets").inner_text()
