import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from playwright.sync_api import expect

from tests.metrics.calibration.scored import scored

WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}


@pytest.fixture
def page(browser, live_server, team):
    scored(team, good=[0.9] * 8 + [0.4], bad=[0.1] * 8 + [(0.6, "Polite.")], slices={"lang": "de"})
    scored(team, good=[0.9] * 12, bad=[0.1] * 12, split="held-out")
    session = team.pages(team.lead).cookies[settings.SESSION_COOKIE_NAME]
    with browser.new_context(base_url=live_server.url) as context:
        context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
        opened, complaints = context.new_page(), []
        opened.on("console", lambda message: complaints.append(message.text))
        yield opened
        assert complaints == []  # the content security policy complains here


def test_a_lead_moves_the_threshold_and_checks_it(page):
    page.goto("/p/support/agreement/")
    page.get_by_label("Threshold", exact=True).fill("0.5")
    expect(page.locator("#at-threshold")).to_contain_text(
        "At threshold 0.5 the judge passes 1 of 9"
    )
    expect(page.get_by_text("Polite.")).to_be_visible()
    page.get_by_role("link", name="Calibrate this judge").click()

    slider = page.get_by_label("Threshold", exact=True)
    slider.fill("0.695")
    slider.press("ArrowRight")
    expect(page.locator("#threshold-counts")).to_contain_text("0 false passes")
    expect(slider).to_be_focused()
    page.get_by_label("Highest share of bad answers that may pass").fill("30")
    page.get_by_role("button", name="Use 0.7").click()
    expect(page.get_by_text("The chance that check 1 meets the limits")).to_be_visible()
    page.get_by_role("button", name="Spend check 1").click()
    expect(page.get_by_text("Verified for limits of 30% false passes")).to_be_visible()

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page, options=WCAG)
        assert not found.violations_count, found.generate_report()
