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
    page.goto("/p/support/report/")
    expect(page.locator("#headline")).to_contain_text("At threshold 0.6 it passes 1 of 9 bad")
    expect(page.get_by_text("Polite.")).to_be_visible()
    expect(page.locator("circle")).to_have_count(18)
    slider = page.get_by_label("Threshold", exact=True)
    slider.fill("0.695")
    slider.press("ArrowRight")
    expect(page.locator("#headline")).to_contain_text("At threshold 0.7 it passes 0 of 9 bad")
    expect(page.locator("circle.wrong")).to_have_count(1)
    expect(slider).to_be_focused()
    page.get_by_role("button", name="Save threshold 0.7").click()
    page.get_by_text("Errors by kind of failure and by slice").click()
    expect(page.get_by_role("region", name="Error rates by slice")).to_contain_text("lang de")
    page.get_by_text("Your limits", exact=True).click()
    page.get_by_label("Highest share of bad answers that may pass").fill("30")
    page.get_by_role("button", name="Save the limits").click()
    expect(page.get_by_text("The chance that check 1 verifies the judge")).to_be_visible()
    page.get_by_role("button", name="Verify the judge").click()
    expect(page.get_by_text("Verified for limits of 30% false passes")).to_be_visible()

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page, options=WCAG)
        assert not found.violations_count, found.generate_report()
