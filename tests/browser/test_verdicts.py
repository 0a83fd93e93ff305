"""What a lead sees when later gold refutes a judge."""

from goldsmith.status import project_steps
from tests.metrics.calibration.scored import calibrated, scored, sound


def test_from_a_large_projects_home_to_the_cases_that_refute_its_judge(team, at, monkeypatch):
    monkeypatch.setattr(project_steps, "MOST_CASES_READ", 10)
    sound(team)
    calibrated(team, check=True)
    missed, *_ = scored(team, bad=[0.9] * 11 + [0.1] * 7, split="monitor", batch="may")
    lead = at(team.lead, "")
    lead.sees("the judge passes 11 of 18 bad answers")
    lead.click("Report", "link")
    lead.page.get_by_text("Read the case").first.click()
    lead.sees(missed.content["input"])
    assert lead.faults() == []

    team.labelled("good", "good", input="Where is my parcel?", actual_output="ON ITS WAY")
    reviewer = at(team.first, "feedback/")
    reviewer.page.get_by_text("Where is my parcel?").click()
    reviewer.sees("ON ITS WAY")
