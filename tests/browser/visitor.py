"""One person at one browser window."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=60_000)


class Visitor:
    def __init__(self, browser, url, **options):
        self.url, self.errors, self.requests = url, [], []
        self.page = browser.new_context(base_url=url, **options).new_page()
        self.page.set_default_timeout(60_000)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._note_violation)
        self.page.on("request", lambda request: self.requests.append(request.url))

    def _note_violation(self, message):
        if "Content Security Policy" in message.text:
            self.errors.append(f"{self.page.url}: {message.text}")

    def sign_in(self, client):
        """Take over the session of one of Django's test clients."""
        session = client.cookies["goldsmith_session"]
        cookie = {"name": session.key, "value": session.value, "url": self.url}
        self.page.context.add_cookies([cookie])

    def press(self, *keys):
        """Press keys at the desk, each once the page is ready for it."""
        for key in keys:
            self.page.wait_for_selector("body[data-ready]")
            self.page.keyboard.press(key)
        self.page.wait_for_selector("body[data-ready]")

    def click(self, name, role="button"):
        self.page.get_by_role("main").get_by_role(role, name=name).first.click()

    def tab(self, name):
        """Open a page from the bar, by way of its tab if it is under another one."""
        from accounts.pages import LEAD_TABS  # only once Django is set up

        bar = self.page.get_by_role("navigation", name="Project")
        link = bar.get_by_role("link", name=name, exact=True)
        bar.wait_for()
        if not link.count():
            tab = next(tab for tab, pages in LEAD_TABS.items() if name in pages.values())
            if "/desk/" in self.page.url:  # it has a reviewer's tabs
                self.page.goto(self.page.url.partition("desk/")[0])
            bar.get_by_role("link", name=tab, exact=True).click()
        link.click()

    def fill(self, **values):
        for name, value in values.items():
            self.page.fill(f"[name='{name}']", value)

    def sees(self, text):
        expect(self.page.get_by_role("main")).to_contain_text(text, use_inner_text=True)

    def faults(self):
        """What axe finds at WCAG 2.2 AA, and whether the page is wider than the window."""
        found = Axe().run(self.page, options={"runOnly": WCAG_22_AA}).response["violations"]
        faults = [f"{rule['id']}: {rule['nodes'][0]['html'][:150]}" for rule in found]
        width = self.page.evaluate("document.documentElement.scrollWidth")
        return faults + ["scrolls sideways"] * (width > self.page.viewport_size["width"])
