"""From an empty installation to a GEval judge's result, with no terminal."""

from pathlib import Path

import pytest

from tests.browser.conftest import visit  # noqa: F401
from tests.endpoint import Endpoint

KEY = "sk-pasted-MARK"
FILE = Path(__file__).parents[2] / "inputs" / "one-means-defect.csv"


@pytest.mark.slow
def test_from_a_file_to_a_judges_result(installation, visit, tmp_path):  # noqa: F811
    judge = Endpoint(lambda prompt: 1 if "Bananas" in prompt else 9)
    with installation.serving() as server, judge:
        lead = visit(server["url"])
        lead.page.goto(*server["links"].values())  # the first screen
        lead.fill(email="lead@example.com", password="seven quiet lanterns")
        lead.click("Create my account")
        lead.page.set_input_files("[name=file]", FILE)  # the second
        lead.click("Read the file")
        lead.sees("Which values of label mean a good answer?")  # the third
        assert lead.faults() == []
        lead.page.get_by_role("checkbox", name="0").check()
        lead.click("Show the report")
        lead.sees("Of 7 answers, people call 3 good and 3 bad.")  # the fourth

        lead.click("Connect a model", "link")
        lead.fill(model="small", key=KEY, base_url=judge.url)
        lead.click("Save and test")
        lead.click("Run a judge on your labels", "link")
        lead.fill(criteria="It answers what was asked.")
        lead.click("Run the judge")
        lead.sees("It passes 1 of 3 bad answers.")
        lead.sees("It fails 0 of 3 good answers.")
        assert lead.faults() == []
    assert "It answers what was asked." in judge.prompts[-1]
    assert {request.headers["authorization"] for request in judge.requests} == {f"Bearer {KEY}"}
    installation.run("backup", backup := tmp_path / "backup")
    files = [backup, *(file for file in installation.home.rglob("*") if file.is_file())]
    [kept] = [file for file in files if KEY.encode() in file.read_bytes()]
    assert (kept.parent.name, kept.stat().st_mode & 0o777) == ("keys", 0o600)
