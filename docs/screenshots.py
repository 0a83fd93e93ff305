"""Retake the pictures in docs/images from the demo: `uv run python -m docs.screenshots`."""

import os
import shutil
import tempfile
from pathlib import Path

import django
from playwright.sync_api import Browser, sync_playwright

from tests.browser.visitor import PHONE, QUIET, Visitor
from tests.installation import Installation

IMAGES = Path(__file__).parent / "images"
LAPTOP = {"viewport": {"width": 1360, "height": 860}}


def take(visitor: Visitor, name: str) -> None:
    visitor.page.screenshot(path=IMAGES / f"{name}.png", animations="disabled")


def tour(browser: Browser, url: str, lead_link: str, reviewer_link: str) -> None:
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
    take(lead, "causes")
    lead.click("Draft the next version")
    lead.click("Preview")
    take(lead, "rubric-editor")


def main() -> None:
    os.environ.pop("DATABASE_URL", None)
    os.environ.pop("REDIS_URL", None)
    with (
        tempfile.TemporaryDirectory() as home,
        Installation(Path(home), {}).serving("--demo") as server,
        sync_playwright() as playwright,
    ):
        os.environ.update(DJANGO_SETTINGS_MODULE="goldsmith.settings", GOLDSMITH_HOME=home)
        django.setup()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        tour(browser, server["url"], *list(server["links"].values())[:2])


if __name__ == "__main__":
    main()
