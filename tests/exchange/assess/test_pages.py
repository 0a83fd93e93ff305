"""A team's files in the browser's forms: one screen of questions, and then the right report."""

import json
from html.parser import HTMLParser

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.models import Project
from exchange.assess.combined import loading
from exchange.models import Upload
from tests.commands import run
from tests.exchange.assess.test_readings import CELLS, INPUTS, TWO_FILES, USUAL, by_criterion

API = "/api/v1/projects/support/"
PERSON, JUDGE = "A person's label", "A judge's verdict or score"
WHOSE = {
    "What does “supported” in people.jsonl hold?": PERSON,
    "Which values of “supported” in people.jsonl mean a good answer?": ["1"],
    "What does “supported” in grader.jsonl hold?": JUDGE,
    "Which values of “supported” in grader.jsonl mean a good answer?": ["1"],
}


class FirstView(HTMLParser):
    """A page's text, less what is folded away."""

    def __init__(self, page):
        super().__init__()
        self.text, self.is_folded = "", False
        self.feed(page.text)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.is_folded |= tag == "details" and "open" not in dict(attributes)

    def handle_endtag(self, tag):
        self.is_folded &= tag != "details"

    def handle_data(self, data):
        self.text += "" if self.is_folded else data


def uploaded(*files):
    """Each is a path, or a name and a text."""
    pairs = [file if isinstance(file, tuple) else (file.name, file.read_text()) for file in files]
    return [SimpleUploadedFile(name, text.encode()) for name, text in pairs]


def drop(team, *files):
    return team.pages(team.lead).post("/assess/", {"file": uploaded(*files)}, follow=True)


def answer(preview, answers):
    """Send the form as a browser would. The answers must be to its questions, and to all."""
    form = preview.context["form"]
    assert [field.label for field in form.question_fields()] == list(answers)
    data = {field.name: field.value() for field in form}
    for field in form.question_fields():
        said = answers[field.label]
        if isinstance(said, str):
            [said] = [value for value, text in field.field.choices if text == said]
        data[field.name] = said
    data = {name: value for name, value in data.items() if value}
    return preview.client.post(preview.request["PATH_INFO"], data | {"import": ""}, follow=True)


def counts_on(report):
    rows = report.context.get("rows", [report.context])
    return {row["name"]: [row["counts"][cell] for cell in CELLS] for row in rows}


@pytest.mark.parametrize(
    ("files", "answers", "counts", "says"),
    [
        (
            ["two-criteria.csv"],
            {},
            {"judge_facts": USUAL, "judge_tone": [5, 2, 1, 0]},
            "People pass 3 of 8 answers on every criterion.",
        ),
        (TWO_FILES, WHOSE, {"supported": USUAL}, "as matching nothing: q99."),
        (
            ["one-row-a-criterion.csv"],
            {
                "What does “item” hold?": "The answer's id",
                "What does “aspect” hold?": "The criterion's name",
                "What does “grader_model” hold?": "The judge's name",
            },
            {
                "large-facts": [5, 0, 3, 0],
                "small-facts": USUAL,
                "large-tone": [4, 0, 3, 0],
                "small-tone": [4, 2, 1, 0],
            },
            "These labels cannot tell large-tone and small-tone apart.",
        ),
        (
            ["agrees-with-the-judge.csv"],
            {"Which values of “judge_score” mean a good answer?": ["1"]},
            {"judge_score": USUAL},
            "people saw the judge's verdict",
        ),
        (
            ["verdict-and-score.csv"],
            {
                "What does “pass” hold?": JUDGE,
                "Which values of “pass” mean a good answer?": ["true"],
            },
            {"pass": [5, 0, 3, 0]},
            "the judge in pass",
        ),
        (
            ["mistyped-rating.csv"],
            {
                "Which values of “human_rating” mean a good answer?": ["4", "5"],
                "Leave the unusable rows out": True,
            },
            {},
            "people call 4 good and 3 bad",
        ),
        (["agent.jsonl"], {}, {}, "people call 1 good and 1 bad"),
    ],
)
def test_one_screen_of_questions_leads_to_the_right_report(team, files, answers, counts, says):
    preview = drop(team, *(INPUTS / file for file in files))
    first_view = FirstView(preview).text
    assert [
        w for w in ("_context", "_output", "keep", "tune", "Nothing was") if w in first_view
    ] == []
    assert "The rows go into the project" in first_view
    report = answer(preview, answers)
    assert counts_on(report) == counts
    assert says in FirstView(report).text
    assert FirstView(report).text.count(f"Read {(INPUTS / files[0]).name}") == 1


def test_a_label_that_follows_the_score_is_asked_about_with_the_reason(team):
    preview = drop(team, INPUTS / "label-is-the-judges.json")
    assert (
        "It never differs from score, so it may be the judge's own verdict, and"
        in FirstView(preview).text
    )


def test_traces_on_the_first_page_are_read_as_traces(team):
    for name in ("other-calls.jsonl", "arguments.jsonl"):
        shown = drop(team, INPUTS.parent / "exchange/files/traces" / name).context["upload"]
        assert (shown["kind"], bool(shown["traces"])) == ("cases", True)


def test_the_next_step_is_about_every_criterion(team):
    report = answer(drop(team, INPUTS / "two-criteria.csv"), {})
    assert report.context["next"]["why"].endswith("This is also the next step for “tone”.")


def test_an_unanswered_question_is_asked_again_and_is_no_failure(team):
    again = answer(drop(team, *TWO_FILES), dict.fromkeys(WHOSE))
    assert "Nothing was added" not in again.text
    assert counts_on(answer(again, WHOSE)) == {"supported": USUAL}


def test_a_missing_column_is_chosen_by_its_first_cells(team):
    preview = drop(team, ("a.csv", "first,second,human\nIs it open?,At 11.,pass"))
    answers = {
        "Which column holds the answer that was rated?": "second: At 11.",
        "Which column holds the question?": "first: Is it open?",
    }
    answer(preview, answers)
    content = Project.objects.get(slug="a").cases.get().content
    assert content == {"input": "Is it open?", "actual_output": "At 11."}


def test_each_file_has_its_own_header(team):
    people = ("a.csv", "id,answer,human\n1,A,pass\n2,B,fail")
    judge = ("b.csv", "Run,7\nid,judge\n1,pass\n2,pass")
    preview = drop(team, people, judge)
    [header] = [field for field in preview.context["form"] if field.label == "Header in b.csv"]
    preview = preview.client.post(preview.request["PATH_INFO"], {header.name: 2}, follow=True)
    assert counts_on(answer(preview, {})) == {"judge": [1, 1, 0, 0]}


def post(team, *files, **data):
    data = {"file": uploaded(*files), "kind": "table"} | data
    return team.api(team.lead).post(f"{API}imports/", data, format="multipart")


def test_the_api_joins_files(team):
    preview = post(team, *TWO_FILES, preview=True).json()
    assert preview["files"]["people.jsonl"]["columns"][1] == {"heading": "supported", "read_as": ""}
    mapping = {"people.jsonl:supported": "label:facts", "grader.jsonl:supported": "score:facts"}
    done = post(team, *TWO_FILES, mapping=json.dumps(mapping), passing=["1"]).json()
    assert (done["added"], done["skipped"]) == (8, 1)
    assert by_criterion(team.api(team.lead).get(f"{API}assessment/").json()) == {
        "facts": {"supported": USUAL}
    }


def test_the_api_reports_several_criteria_as_the_command_does(team):
    printed = run("assess", INPUTS / "two-criteria.csv", "--project=support")
    called = team.api(team.lead).get(f"{API}assessment/").json()
    for key in ("reading", "pass_all", "criteria"):
        assert called[key] == printed[key]


def test_files_that_cannot_go_together_are_refused_before_they_are_stored(team, monkeypatch):
    assert "given twice: people.jsonl" in drop(team, TWO_FILES[0], TWO_FILES[0]).text
    assert "one file of cases at a time" in post(team, *TWO_FILES, kind="cases").text
    assert post(team).status_code == 400
    monkeypatch.setattr(loading, "MOST_BYTES", max(file.stat().st_size for file in TWO_FILES))
    assert "The total of people.jsonl and grader.jsonl is larger" in drop(team, *TWO_FILES).text
    assert (Upload.objects.count(), Project.objects.count()) == (0, 1)


class TestANewerVersion:
    HEADINGS = "id,question,answer,human,judge"
    ROWS = [f"q{n},Why {n}?,Because {n}.,{v},{v}" for n, v in enumerate(["pass", "fail"] * 3)]

    def file(self, rows, name="March.csv"):
        return name, "\n".join([self.HEADINGS, *rows])

    def send(self, preview, **answers):
        data = {field.name: field.value() for field in preview.context["form"] if field.value()}
        path = preview.request["PATH_INFO"]
        return preview.client.post(path, data | answers | {"import": ""}, follow=True)

    @pytest.fixture
    def report(self, team):
        return self.send(drop(team, self.file(self.ROWS)))

    def test_the_report_offers_it_and_its_preview_says_what_is_gone(self, report):
        path = "/p/march/report/-/newer/"
        assert path in report.text
        files = uploaded(self.file(self.ROWS[1:], "March (1).csv"))
        preview = report.client.post(path, {"file": files}, follow=True)
        assert "Gone: 1 row (q0)." in FirstView(preview).text
        assert preview.context["placing"]["version"].value() == "replace"
        assert counts_on(self.send(preview, version="replace")) == {"judge": [2, 0, 3, 0]}

    @pytest.mark.parametrize(
        ("answer", "project", "passes"),
        [("replace", "march", 2), ("add", "march", 3), ("apart", "march-1", 2)],
    )
    def test_on_the_first_page_it_is_asked_about(self, team, report, answer, project, passes):
        preview = self.send(drop(team, self.file(self.ROWS[1:], "March (1).csv")))
        assert "Is March (1).csv a newer version of March.csv" in FirstView(preview).text
        after = self.send(preview, version=answer)
        assert after.context["project"]["slug"] == project
        assert counts_on(after) == {"judge": [passes, 0, 3, 0]}

    def test_new_rows_can_be_held_out(self, team, report):
        files = uploaded(self.file(["n1,How?,Like so.,fail,pass"], "April.csv"))
        data = {"file": files, "kind": "table"}
        preview = report.client.post("/p/march/cases/import/", data, follow=True)
        assert "a random sample, and nobody has compared them" in FirstView(preview).text
        after = self.send(preview, hold_out="on")
        assert counts_on(after) == {"judge": [3, 0, 3, 0]}
        assert Project.objects.get(slug="march").cases.get(key="n1").split == "held-out"
