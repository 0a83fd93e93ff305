"""From a false pass to a better, compared version, on a real worker and in a real browser."""

import re

from goldsmith.server.worker import running_worker
from tests.endpoint import Endpoint
from tests.house_rules import NOTE, answers, obedient
from tests.judging import policy_on
from tests.metrics.diagnostics.improving.labelled import add_answers, deal_in_order


def test_a_false_pass_leads_to_a_better_version_by_hand_and_by_a_model(at, team, monkeypatch):
    deal_in_order(monkeypatch)
    made = list(answers(4, 90, bad=0.4, rules=2))
    add_answers(team, made)
    faults = []

    def sees(text):
        lead.sees(text)
        faults.extend(lead.faults())

    with Endpoint(lambda prompt: obedient(prompt, slips=0)) as endpoint, running_worker():
        policy_on(endpoint, input_price=2.5, output_price=10)
        lead = at(team.lead, "judges/")
        lead.sees("A first judge")
        lead.click("Make a judge from helpful")
        lead.click("Run…", "link")
        lead.page.check("[name=labelled]")
        lead.sees("It takes 90 calls")
        lead.click("Start the run")
        lead.click("See how it agrees", "link")

        lead.page.get_by_text("Errors by kind of failure").click()
        lead.click("Sort the bad answers", "link")
        row = lead.page.locator(".card").filter(has_text="We never").first
        row.get_by_role("combobox").fill("Breaks a house rule")
        lead.click("Save the kinds")
        sees("The commonest kind is “Breaks a house rule” (1).")
        lead.page.go_back()
        lead.page.go_back()
        lead.page.reload()

        card = lead.page.get_by_role("article").filter(has_text="Passed, but bad").first
        card.get_by_role("link", name="Edit the steps").click()
        lead.click("Draft steps")
        lead.sees("The model drafted these steps")
        sees("The error to fix")
        thing = re.search(NOTE, lead.page.get_by_role("article").inner_text())[1]
        steps = lead.page.input_value("[name=steps]")
        lead.fill(steps=f"{steps}\nFail an answer that names the {thing}.")
        lead.click("Save and try on 90 labelled tune cases")
        lead.click("See what it fixed and broke", "link")
        sees("version 1 was run on too, it fixed")

        lead.click("Look for a better version")
        sees("What the proposal changes")
        lead.click("Accept, and try it")
        lead.click("See what it fixed and broke", "link")
        lead.sees("version 3 passes 0 of")
        lead.sees("version 3 is better by more than chance explains")
        lead.click("Fixed", "link")
        lead.sees("What differs")
        visited = {url for url in lead.requests if "/p/support/" in url}
    assert all(re.search("/judges/|/report/|/failures/", url) for url in visited)
    assert faults == []
