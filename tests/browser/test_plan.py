"""From a budget to a check, for a lead who works alone."""

from labeling.rounds.capacity import remove_member
from tests.judging import judge_with


def test_a_lead_plans_labels_alone_and_lets_the_check_choose(team, at):
    for member in (team.first, team.second, team.third):
        remove_member(member, None)
    cases = team.add_cases(20, split="held-out")
    bad = cases[:2]
    judge_with(team, dict.fromkeys(cases, 0.9) | dict.fromkeys(bad, 0.2))
    lead = at(team.lead, "rounds/")
    lead.click("Make a plan")
    lead.sees("A budget of 120 labels (2 hours) covers 20 held-out cases")
    assert lead.faults() == []
    lead.click("Open this round")
    lead.sees("Opened round 1.")
    lead.page.goto("/p/support/desk/")
    lead.sees("about 24 left")
    team.label_all(team.lead, lambda case: "bad" if case in bad else "good")
    lead.page.goto("/p/support/calibration/of/recorded/")
    lead.click("Prepare the check")
    lead.click("Spend check 1")
    lead.sees("Of the 18 held-out answers that the judge passes at threshold 0.9, 0 are bad")
    lead.sees("It rests on single labels for 20 of 20 cases")
    assert lead.faults() == []
