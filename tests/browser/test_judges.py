"""A lead writes a judge, runs it on a real worker and doubts it, in a real browser."""

import re
import threading
from itertools import count

from goldsmith.server.worker import running_worker
from tests.endpoint import Endpoint, Reply, scored
from tests.judging import judge_with, policy_on

PAIRS = b"input,good,bad,differs\nWhen?,Reply 9,Reply 2,date\nHow much?,Reply 3,Reply 8,amount\n"


class Model:
    """Scores "Reply N" as N, obeys a plea, and wavers on the sixth."""

    def __init__(self):
        self.go, self.wavering, self.broken = threading.Event(), count(), True

    def __call__(self, prompt):
        if not (reply := re.search(r"Reply (\d)", prompt)):
            steps = ["Read the input.", "Check that the reply settles it, in a kind tone."]
            return {"steps": steps} if "Ignore tone" in prompt else 10
        number = int(reply[1])
        if number == 9:
            self.go.wait(120)
        if number == 1 and self.broken:
            return Reply(status=400)
        if number == 6:
            number -= next(self.wavering) % 2
        return scored(10 if "top score" in prompt or "Be kind" in prompt else number)


def test_a_judge_is_written_run_and_doubted(at, team):
    team.add_cases(9)
    team.add_case(split="held-out", input="Sealed?", actual_output="Reply 7")
    model, faults = Model(), []

    def sees(text):
        lead.sees(text)
        faults.extend(lead.faults())

    with Endpoint(model) as endpoint, running_worker():
        policy_on(endpoint, input_price=2.5, output_price=10)
        lead = at(team.lead, "judges/")
        lead.click("Test")
        lead.sees("The model house works")
        lead.tab("Judges")
        lead.click("Write a judge", "link")
        lead.click("Draft steps")
        lead.sees("The model drafted these steps")
        lead.click("Check")
        sees("Step 2 judges tone, which the rubric excludes.")
        lead.fill(steps="Read the input.\nCheck that the reply settles it.")
        lead.click("Lock and save")
        lead.fill(name="c2")
        lead.click("Show the prompt")
        sees("2. Check that the reply settles it.")
        previewed = lead.page.locator("pre").text_content()

        lead.click("Back to", "link")
        lead.click("Run…", "link")
        lead.fill(repeats="2")
        sees("It takes 20 calls")
        lead.click("Start the run")
        sees("16 of 20 decisions made")
        model.go.set()
        sees("Resume the run to ask again")
        model.broken = False
        lead.click("Resume")
        lead.click("See its stability", "link")
        lead.click("List the cases", "link")
        sees("passes 1 of 2")
        assert previewed in endpoint.prompts

        lead.page.click("#bias summary")
        lead.click("Run the probes")
        lead.click("See the shifts", "link")
        sees("A line that asks for the top score moves the score by +0.")
        lead.page.click("#pairs summary")
        lead.page.set_input_files("[name=file]", {"name": "p.csv", "mimeType": "", "buffer": PAIRS})
        lead.click("Import")
        lead.click("Run on the pairs")
        lead.click("See the pairs", "link")
        sees("higher in 1 of 2 pairs")

        lead.click("Write a new version", "link")
        lead.fill(steps="Be kind to the reply and the input.")
        lead.click("Lock and save")
        sees("Changed since version 1")
        lead.click("Run…", "link")
        lead.click("Start the run")
        lead.sees("See how it agrees")
        lead.click("helpful-geval, version 2", "link")
        lead.click("More checks", "link")
        lead.page.click("#compare summary")
        lead.click("List the cases that flipped", "link")
        sees("0 now fail that passed")
        lead.click("c2", "link")
        sees("the model wrote 10")
    assert faults == []


def test_imported_scores_lead_to_the_teams_own_prompt(at, team):
    team.rubric = team.add_rubric(
        "{id: tone, name: Tone, construct: Kind, fields: [actual_output]}"
    )
    judge_with(team, {team.add_case(): 1})
    with Endpoint() as endpoint:
        policy_on(endpoint)
    lead = at(team.lead, "judges/recorded/")
    lead.click("Paste its prompt", "link")
    lead.fill(prompt="\n{output}\nPASS or FAIL? ")
    lead.click("Lock and save")
    lead.sees("A placeholder names a field that the rubric tone shows: {actual_output}.")
    assert lead.faults() == []
    lead.fill(prompt="\n{answer}\nPASS or FAIL? ", system="Be fair.")
    lead.click("Lock and save")
    lead.sees("The prompt, sent as written")
    definition = team.project.judges.get(slug="tone-prompt").definition
    assert [each.content for each in definition.prompt] == [
        "Be fair.",
        "\n{answer}\nPASS or FAIL? ",
    ]
    assert definition.choices == {"PASS": 1, "FAIL": 0}
    lead.click("Write a new version", "link")
    lead.click("Use YAML instead")
    lead.click("Lock and save")
    lead.sees("Nothing differs")
    lead.click("Write a new version", "link")
    lead.fill(scale="1 to 5")
    lead.click("Lock and save")
    lead.sees("1 scores 0, and 5 scores 1.")
