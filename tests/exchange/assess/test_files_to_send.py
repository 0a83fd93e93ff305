"""The report as one HTML file, or as Markdown."""

import csv
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from accounts.models import Project
from goldsmith.status.documents.markdown import as_text
from labeling.models.labels import Exposure
from tests.commands import attempt, run
from tests.house_rules import MadeUpAnswer
from tests.judging import judge_with
from tests.metrics.diagnostics.improving.labelled import add_answers

TWO = Path(__file__).parents[2] / "inputs" / "two-criteria.csv"
MARKUP = "a|b ``` <script>x</script> @all #12 [l](http://e.test) ![i](e.png) www.e.test *b* $x$"
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def outside_code(markdown):
    return re.sub(r"(?s)<code.*?</code>", "", MARKDOWN.render(markdown))


@pytest.mark.parametrize("kind", ["html", "md"])
def test_a_file_has_the_reading_and_the_figures_of_each_criterion(team, tmp_path, kind):
    out = tmp_path / f"report.{kind}"
    report = run("assess", TWO, "--project", "support", "--out", out)
    downloaded = team.pages(team.lead).get(f"/p/support/report/-/report.{kind}")
    assert downloaded["Content-Disposition"] == f'attachment; filename="support-report.{kind}"'
    for text in (out.read_text("utf-8"), downloaded.text):
        words = re.sub(r"(?s)<head>.*</head>|<[^>]*>|`", "", text).replace("&#x27;", "'")
        assert words.strip().startswith(report["reading"])
        for figures in ("1 of 3 (0 to 91%)", "2 of 3 (9 to 100%)", "People pass 3 of 8"):
            assert figures in words
        assert ("<svg" in text) == (kind == "html")
        assert not re.search(r"<(script|link|img|form)\b|(href|src)=|url\(", text)


@pytest.mark.parametrize("out", ["report.pdf", "", "file/report.md", "folder.md"])
def test_a_report_that_cannot_be_written_stores_nothing(db, tmp_path, monkeypatch, out):
    monkeypatch.chdir(tmp_path)
    Path("file").touch()
    Path("folder.md").mkdir()
    assert attempt("assess", TWO, "--out", out).exit_code == 1
    assert not Project.objects.exists()


def test_a_refused_table_leaves_an_earlier_report(db, tmp_path):
    (out := tmp_path / "report.md").write_text("Earlier")
    assert attempt("assess", TWO.with_name("one-means-defect.csv"), "--out", out).exit_code == 1
    assert [each.read_text() for each in tmp_path.iterdir()] == ["Earlier"]


def test_users_text_stays_text(db, tmp_path):
    with (table := tmp_path / "@team.csv").open("w", newline="") as file:
        header = ["id", "question", "answer", "human", "note", "<i>|@j"]
        rows = [["@all|<b>", MARKUP, f"\n```\n{MARKUP}", "fail", MARKUP, "pass"]]
        csv.writer(file).writerows([header, *rows, ["2", "Q", "A", "pass", "", "pass"]])
    for kind in ("md", "html"):
        run("assess", table, "--map", "<i>|@j=score", "--out", tmp_path / f"r.{kind}")
    markdown, html = ((tmp_path / name).read_text("utf-8") for name in ("r.md", "r.html"))
    assert MARKUP in markdown
    assert not re.search(r"@|#12|www|\$|<(script|a|img|em|i|b)\b", outside_code(markdown))
    assert MARKDOWN.render(markdown).count("<td") == 5
    assert "&lt;script&gt;" in html
    assert not re.search("<(script|i|b)>", html)


@given(st.text("ab1 \n`*_~[]()<>!#@|\\&;:.-+=$", max_size=12))
def test_any_text_shows_as_it_was_typed(text):
    tokens = MARKDOWN.parse(as_text(text))
    assert {token.type for token in tokens} <= {"paragraph_open", "inline", "paragraph_close"}
    parts = [part for token in tokens for part in token.children or []]
    assert {part.type for part in parts} <= {"text", "code_inline"}
    assert "".join(part.content for part in parts) == " ".join(text.split())


@pytest.mark.parametrize("address", ["-/report.md", "recorded/report.html"])
def test_a_download_exposes_its_reader_and_holds_no_sealed_score(team, address):
    made = [MadeUpAnswer(f"Q{n}?", "A", n > 0, "") for n in range(3)]
    cases, sealed = add_answers(team, made), add_answers(team, made, "held-out", " SEALED")
    judge_with(team, dict.fromkeys(cases, 0.9) | dict.fromkeys(sealed, (0.8, "SEALED")))
    assert team.pages(team.first).get(f"/p/support/report/{address}").status_code == 404
    text = team.pages(team.lead).get(f"/p/support/report/{address}").text
    assert "passes 1 of 1 bad" in text
    assert "3 held out" in text
    assert "SEALED" not in text
    assert text.count("<circle") == 3 * address.endswith("html")
    exposed = Exposure.objects.filter(user=team.lead.user).values_list("case", flat=True)
    assert list(exposed) == [cases[0].pk]
