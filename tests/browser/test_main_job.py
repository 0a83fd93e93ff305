"""A lead and two reviewers, from an empty installation to the exported file, in a real browser
against `goldsmith serve` and its Celery worker."""

import csv
import re
import subprocess
import sys

from playwright.sync_api import expect

from tests.endpoint import Endpoint

PASSWORD = "seven quiet lanterns"
BANDS = ["Wrong.", "Leaves it open.", "Right but for a detail.", "Right and complete."]
# For each case: the two reviewers' keys, and the judge's score.
CASES = [("1", "1", 1), ("1", "1", 8), ("3", "3", 8), ("4", "4", 9), ("2", "3", 3), ("2", "2", 2)]
LOAD = """
import sys
from metrics.judge.engine import decide  # switches DeepEval's telemetry off
from deepeval.dataset import EvaluationDataset
dataset = EvaluationDataset()
dataset.add_goldens_from_json_file(sys.argv[1])
for golden in dataset.goldens:
    gold = golden.additional_metadata["gold"]
    print(golden.actual_output, gold["band"], gold["settled"], gold["cause"])
"""


def number_in(text):
    return int(re.search(r"Reply (\d)", text)[1])


def create_project_and_rubric(lead, link):
    lead.page.goto(link)
    lead.fill(email="lead@example.com", password=PASSWORD)
    lead.click("Create my account")
    lead.page.get_by_text("Start an empty project").click()
    lead.fill(name="Support", held_out="0")
    lead.click("Create the project")
    lead.click("Write a rubric", "link")
    lead.click("Write a rubric", "link")
    lead.fill(name="Helpful", id="helpful", construct="Does the reply help?")
    lead.fill(**{f"band{n}-description": text for n, text in enumerate(BANDS)})
    lead.fill(**{"band1-last": "6"})
    lead.click("Preview")
    lead.sees("weak and good overlap at 6")
    lead.fill(**{"band1-last": "5"})
    lead.click("Save")
    lead.sees("Saved as helpful")


def import_cases(lead, file):
    with file.open("w", newline="") as stream:
        rows = ([f"c{n}", f"Question {n}", f"Reply {n}"] for n in range(len(CASES)))
        csv.writer(stream).writerows([["id", "input", "actual_output"], *rows])
    lead.tab("Cases")
    lead.click("Import", "link")
    lead.page.set_input_files("[name=file]", file)
    lead.click("Upload and preview")
    lead.click("Import cases")
    lead.sees("6 cases")


def invite(lead, reviewer, email):
    lead.tab("Team")
    lead.fill(email=email)
    lead.click("Invite")
    reviewer.page.goto(lead.page.get_by_label("Invitation link").input_value())
    reviewer.fill(password=PASSWORD)
    reviewer.click("Join")


def label_everything(reviewer, column):
    reviewer.tab("Desk")
    for _ in CASES:
        reviewer.press(CASES[number_in(reviewer.page.inner_text(".case"))][column], "Enter")
    reviewer.sees("No case is left for you")


def rule(lead):
    lead.tab("Home")
    lead.click("Rule on them", "link")
    lead.click("Start ruling", "link")
    lead.sees("Reply 4")
    lead.press("2", "r", "w")
    lead.page.keyboard.type("It gives no next step.")
    lead.press("Control+Enter")
    lead.sees("No dispute holds up a verdict")


def run_the_judge(lead, installation, endpoint):
    lead.tab("Judges")
    lead.sees("Connect a model first")
    model = ["--provider", "openai", "--model", "small", "--base-url", endpoint.url]
    installation.run("policy", "add", "house", *model)
    lead.page.reload()
    lead.click("Write a judge", "link")
    lead.fill(id="helper", steps="Check that the actual output answers the input.")
    lead.click("Lock and save")
    lead.tab("Judges")
    lead.click("Run…", "link")
    lead.click("Start the run")
    lead.sees("6 of 6 decisions made")


def test_the_whole_line_of_work(installation, visit, tmp_path):
    with (
        Endpoint(lambda prompt: CASES[number_in(prompt)][2]) as endpoint,
        installation.serving() as server,
    ):
        lead, *reviewers = (visit(server["url"]) for _ in range(3))
        create_project_and_rubric(lead, *server["links"].values())
        import_cases(lead, tmp_path / "cases.csv")
        for number, reviewer in enumerate(reviewers):
            invite(lead, reviewer, f"reviewer{number}@example.com")
        lead.tab("Home")
        lead.click("Open a pilot round", "link")
        lead.click("Check it")
        lead.click("Open the round")
        lead.sees("0 of 12 labels are in")

        label_everything(reviewers[0], 0)
        lead.tab("Disputes")
        lead.sees("Nothing is in this list")
        label_everything(reviewers[1], 1)
        rule(lead)
        run_the_judge(lead, installation, endpoint)

        lead.tab("Agreement")
        lead.sees("83")  # per cent: the reviewers agree on five of six
        lead.sees("False passes")
        lead.page.goto(f"{lead.page.url}?threshold=0.6")
        lead.sees("The judge passes 1 bad answer on tune")
        expect(lead.page.locator("#after-threshold")).to_contain_text("Reply 1")

        lead.tab("Releases")
        with lead.page.expect_download() as download:
            lead.click("Download for DeepEval", "link")
        download.value.save_as(goldens := tmp_path / "goldens.json")

    loaded = subprocess.check_output([sys.executable, "-c", LOAD, goldens], text=True, cwd=tmp_path)
    assert len(loaded.splitlines()) == len(endpoint.prompts) == len(CASES)
    assert "Reply 4 weak ruling rubric" in loaded.splitlines()
    assert installation.run("verify")["ok"]
