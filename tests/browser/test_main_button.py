"""From an empty installation to a check's verdict by each page's one main button, in a real
browser against `goldsmith serve` and its worker. Nobody opens a terminal or chooses a tab, but for
the lead who invites a colleague."""

import csv
import re
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Error, expect

from accounts.invitations import set_up_link
from labeling.models.labels import Label
from tests import four_criteria
from tests.endpoint import Endpoint

PASSWORD, KEY, QUESTION = "seven quiet lanterns", "sk-pasted-MARK", "Does it answer the question?"
TUNE, HELD_OUT, MISSED = range(8), range(8, 16), 9  # odd replies are bad; the judge misses one
VERDICT = "the judge passed 1 of 4 bad answers and failed 0 of 4 good ones"
MOST_PRESSES = 45
MAIN_BUTTON = "main .primary:visible"
ROOT = Path(__file__).parents[2]
# With what is folded away, in a closed dialog, or only for a screen reader.
ALL_WORDS = """[
  document.title,
  ...[...document.querySelectorAll("body *")].flatMap((each) => [
    ...[...each.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).map((n) => n.data),
    each.getAttribute("aria-label"),
    each.getAttribute("placeholder"),
  ]),
].join(" ")"""


def number_in(text):
    return int(found[1]) if (found := re.search(r"Reply (\d+)", text)) else None


def model(prompt):
    if (number := number_in(prompt)) is None:  # the test of the connection
        return 1 if "Bananas" in prompt else 9
    return 2 if number % 2 and number != MISSED else 9


def answers(file, numbers, **columns):
    rows = [
        {"input": f"Question {n}", "actual_output": f"Reply {n}"}
        | {"split": "held-out" if n in HELD_OUT else "tune"}
        | {name: value(n) for name, value in columns.items()}
        for n in numbers
    ]
    with file.open("w", newline="") as stream:
        csv.writer(stream).writerows([rows[0], *(row.values() for row in rows)])
    return file


class Walker:
    """Fills in what a form asks for, and presses the main button."""

    def __init__(self, visitor, link, misreads=None, **typed):
        self.visitor, self.page, self.pressed = visitor, visitor.page, []
        self.misreads, self.typed = misreads, {"password": PASSWORD} | typed
        self.page.goto(link)

    def until(self, text):
        main = self.page.get_by_role("main")
        arrived, button = main.filter(has_text=re.compile(text)), self.page.locator(MAIN_BUTTON)
        ready = button.filter(has_not_text="Follow the run")  # that page moves on by itself
        while True:
            expect(arrived.or_(ready).first, f"a dead end after {self.pressed}").to_be_visible()
            if arrived.count():
                return
            self.page.wait_for_load_state()
            [words] = button.all_inner_texts()
            self.pressed.append(words.strip())
            assert len(self.pressed) < MOST_PRESSES, " > ".join(self.pressed)
            self.fill_in()
            pressed = button.element_handle()
            pressed.click()
            self.wait_until_gone(pressed)

    def wait_until_gone(self, element):
        try:
            element.wait_for_element_state("hidden")
        except Error as error:  # as when its whole page has gone
            if "Timeout" in str(error):
                raise

    def fill_in(self):
        if bands := self.page.locator("form [data-band-key]").count():
            number = number_in(self.page.inner_text(".case"))
            self.visitor.press("1" if number % 2 or number == self.misreads else str(bands))
        if self.page.locator("[name=cause]").count():
            self.visitor.press("l")
        if self.page.locator("main [name=prompt]").count():
            criterion = self.page.input_value("[name=rubric]").partition("@")[0]
            self.page.fill("[name=prompt]", four_criteria.prompt_for(criterion))
        for name, value in self.typed.items():
            for field in self.page.locator(f"main [name='{name}']:visible").all():
                field.set_input_files(value) if name == "file" else field.fill(value)
        for box in self.page.locator("main :is([name=sure], [name=provisional]):visible").all():
            box.check()


def first_lead(visitor, server, endpoint, **typed):
    connection = {"model": "small", "key": KEY, "base_url": endpoint.url}
    return Walker(visitor, *server["links"].values(), email="a@example.com", **connection, **typed)


def test_someone_alone_goes_from_a_labelled_table_to_a_verdict(installation, visit, tmp_path):
    file = answers(tmp_path / "table.csv", TUNE, human_label=lambda n: "fail" if n % 2 else "pass")
    with Endpoint(model) as endpoint, installation.serving() as server:
        lead = first_lead(visit(server["url"]), server, endpoint, file=file, criteria=QUESTION)
        lead.until("passes 0 of 4 bad answers and fails 0 of 4 good")
        lead.until("Accepted by a@example.com")
        lead.visitor.tab("Home")
        lead.typed["file"] = answers(tmp_path / "new.csv", HELD_OUT)
        lead.until("Not verified")
        lead.visitor.sees(VERDICT)
        assert lead.visitor.faults() == []

    assert QUESTION in endpoint.prompts[-1]
    assert {request.headers["authorization"] for request in endpoint.requests} == {f"Bearer {KEY}"}
    installation.run("backup", backup := tmp_path / "backup")
    files = [backup, *(file for file in installation.home.rglob("*") if file.is_file())]
    [kept] = [file for file in files if KEY.encode() in file.read_bytes()]
    assert (kept.parent.name, kept.stat().st_mode & 0o777) == ("keys", 0o600)


def test_a_lead_and_a_colleague_go_from_unlabelled_answers_to_a_verdict(
    installation, visit, tmp_path
):
    typed = {
        "file": answers(tmp_path / "answers.csv", [*TUNE, *HELD_OUT]),
        "reason": "It answers the question.",
        "criteria": QUESTION,
    }
    with Endpoint(model) as endpoint, installation.serving() as server:
        lead = first_lead(visit(server["url"]), server, endpoint, **typed)
        lead.until("0 done")
        lead.visitor.click("invite a colleague", "link")
        lead.visitor.fill(email="colleague@example.com")
        lead.visitor.click("Invite")
        link = lead.page.get_by_label("Invitation link").input_value()
        Walker(visit(server["url"]), link, misreads=2).until("No case is left for you")
        lead.until("Not verified")
        lead.visitor.sees(VERDICT)
        assert {"Start ruling", "Run the judge", "Measure its bounds"} < set(lead.pressed)
        assert len([prompt for prompt in endpoint.prompts if "Reply" in prompt]) == 16
    assert installation.run("verify")["ok"]


def glossary_words():
    """Each term, singular or plural, and those that a meaning explains in italics."""
    glossary = (ROOT / "docs" / "glossary.md").read_text()
    cells = re.findall(r"(?m)^\| ([^|]+) \|", glossary)[1:]
    terms = [term for cell in cells for term in cell.split(", ")]
    terms += re.findall(r"\*([a-z ]+)\*", glossary) + re.findall(r"`([a-z-]{4,})`", glossary)
    stems = (re.escape(term.lower().removesuffix("s")).replace(r"\-", "[- ]") for term in terms)
    return re.compile(rf"\b({'|'.join(stems)})(s|es|ed|ing)?\b", re.IGNORECASE)


def test_the_first_label_is_three_screens_away_with_no_word_from_the_glossary(
    visit, live_server, transactional_db
):
    words, visitor = glossary_words(), visit(live_server.url)
    page, unlabelled = visitor.page, ROOT / "tests" / "inputs" / "no-labels.csv"
    assert words.findall("Rounds, held out, a golden, the pass line") != []

    def read():
        page.wait_for_load_state()
        assert [found[0] for found in words.finditer(page.evaluate(ALL_WORDS))] == [], page.url

    page.goto(urlsplit(set_up_link()).path)
    read()  # 1: set-up
    visitor.fill(email="a@example.com", password=PASSWORD)
    page.locator(MAIN_BUTTON).click()
    page.set_input_files("[name=file]", unlabelled)
    read()  # 2: the first page
    visitor.click("Label them now")
    visitor.sees("0 done")
    read()  # 3: the desk
    visitor.press("1", "w")
    page.keyboard.type("It is made up.")
    page.locator(MAIN_BUTTON).click()
    visitor.sees("Saved: bad.")
    read()
    assert (Label.objects.get().note, visitor.faults()) == ("It is made up.", [])

    # By main buttons alone, a preview comes between. The same file leads to the same desk.
    page.goto("/")
    page.set_input_files("[name=file]", unlabelled)
    page.locator(MAIN_BUTTON).click()
    expect(page.locator(MAIN_BUTTON)).to_have_text("Label them now")
    read()
    assert visitor.faults() == []
    page.locator(MAIN_BUTTON).click()
    visitor.sees("1 done")


def test_two_files_and_four_prompts_lead_to_one_gate(installation, visit, tmp_path):
    with Endpoint(four_criteria.model) as endpoint, installation.serving() as server:
        files = four_criteria.two_files(tmp_path)
        lead = first_lead(visit(server["url"]), server, endpoint, file=files)
        lead.until("Download the folder")
        with lead.page.expect_download() as download:
            lead.page.locator(MAIN_BUTTON).click()
        names = zipfile.ZipFile(download.value.path()).namelist()
    assert sum(name.endswith("goldens.json") for name in names) == 4
    assert sum(name.startswith("test_") for name in names) == 1
    assert sum("Judge its" in prompt for prompt in endpoint.prompts) == 4 * 24
