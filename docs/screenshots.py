"""Retake the pictures in docs/images from the demo: `uv run python -m docs.screenshots`."""

import csv
import json
import os
import shutil
import tempfile
from pathlib import Path

import django
import yaml
from playwright.sync_api import Browser, sync_playwright

from tests.browser.visitor import PHONE, QUIET, Visitor
from tests.installation import Installation

IMAGES = Path(__file__).parent / "images"
DEMO = Path(__file__).parents[1] / "goldsmith" / "demo"
LAPTOP = {"viewport": {"width": 1360, "height": 860}}


def take(visitor: Visitor, name: str) -> None:
    visitor.page.screenshot(path=IMAGES / f"{name}.png", animations="disabled")


def add_batches(installation: Installation) -> None:
    """The demo has none, so some of its answers and scores come again as three weeks' batches."""
    cases = yaml.safe_load((DEMO / "cases.yaml").read_text(encoding="utf-8"))
    with (DEMO / "scores.csv").open(encoding="utf-8") as stream:
        scores = {row["case"]: row for row in csv.DictReader(stream)}
    cases = [case for case in cases if case["split"] == "tune" and case["id"] in scores]
    file, scored = installation.home / "rows.json", []
    for week in range(3):
        batch = f"week-{week + 1}"
        rows = [
            {key: case[key] for key in ("id", "input", "actual_output")}
            | {"retrieval_context": case["passages"]}
            for case in cases[week::3]
        ]
        file.write_text(json.dumps(rows))
        installation.run("import", "cases", "demo", file, "--batch", batch, "--monitor")
        scored += [scores[row["id"]] | {"case": f"{batch}/{row['id']}"} for row in rows]
    file.write_text(json.dumps(scored))
    installation.run("import", "scores", "demo", file, "--judge", "model-labelled")


def tour(browser: Browser, installation: Installation, url: str, links: list[str]) -> None:
    lead_link, reviewer_link, *_ = links
    for name, options in {"desk": LAPTOP, "desk-phone": PHONE | {"color_scheme": "dark"}}.items():
        reviewer = Visitor(browser, url, **options)
        reviewer.page.goto(reviewer_link)
        reviewer.click("Go to the desk", "link")
        reviewer.press("3", "Enter", "2")
        take(reviewer, name)

    lead = Visitor(browser, url, **LAPTOP)
    lead.page.goto(lead_link)
    take(lead, "home")
    lead.tab("Disputes")
    lead.click("Start ruling", "link")
    lead.press("2", "r")
    take(lead, "dispute")
    lead.tab("Report")
    take(lead, "report")
    lead.tab("Agreement")
    take(lead, "agreement")
    lead.tab("Disputes")
    lead.click("Causes", "link")
    lead.click("Draft the next version")
    lead.click("Preview")
    take(lead, "rubric-editor")
    add_batches(installation)
    lead.tab("Batches")
    take(lead, "batches")


def main() -> None:
    os.environ.pop("DATABASE_URL", None)
    os.environ.pop("REDIS_URL", None)
    with (
        tempfile.TemporaryDirectory() as home,
        (installation := Installation(Path(home), {})).serving("--demo") as server,
        sync_playwright() as playwright,
    ):
        os.environ.update(DJANGO_SETTINGS_MODULE="goldsmith.settings", GOLDSMITH_HOME=home)
        django.setup()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        tour(browser, installation, server["url"], list(server["links"].values()))


if __name__ == "__main__":
    main()
