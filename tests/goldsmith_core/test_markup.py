import re
from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldsmith_core.web.markup import TAGS, to_html
from labeling.cases.display import rubric_panel, sections
from labeling.rubrics.spec import RubricSpec


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs


def visible(text):
    return unescape(re.sub("<[^>]*>", "", to_html(text)))


def test_markdown_is_rendered():
    html = to_html("**Yes**\n\n- one\n\n```python\nx = 1\n```\n\n| a |\n|:-:|\n| b |")
    assert {"strong", "ul", "pre", "table"} <= Page(html).tags


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<!-- hidden -->",
        "[note]: # (hidden)",
        "2*3*4",
        "__init__",
        r"\(x\)",
    ],
)
def test_text_that_markdown_would_swallow_is_shown(text):
    assert visible(text).strip() == text


def test_an_image_is_not_loaded_and_a_link_shows_its_address():
    text = "![chart](https://example.com/a.png) [safe](https://example.com/b)"
    assert "img" not in Page(to_html(text)).tags
    assert "example.com/a.png" in visible(text)
    assert "safe (https://example.com/b)" in visible(text)


@pytest.mark.parametrize("text", ["| a |\n|---|\n| b | surplus |", "> " * 60 + "surplus"])
def test_text_that_rendering_would_drop_is_shown_as_typed(text):
    assert "surplus" in visible(text)


def test_a_list_keeps_its_own_numbers():
    assert ("value", "4") in Page(to_html("1. a\n4. b")).attributes


def test_json_is_indented_with_its_numbers_and_repeated_keys_as_written():
    assert (
        visible('{"a":1.50,"a":[1e3,{}]}') == '{\n  "a": 1.50,\n  "a": [\n    1e3,\n    {}\n  ]\n}'
    )


PIECES = [
    "<img src=x>",
    "[a](",
    "javascript:x",
    "/sign-out/",
    ")",
    "![",
    "]",
    '"',
    "`",
    "\n",
    "*",
    "|",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join))
def test_no_text_becomes_active_content(text):
    page = Page(to_html(text))
    assert page.tags <= TAGS
    assert {name for name, _ in page.attributes} <= {
        "class",
        "dir",
        "href",
        "rel",
        "target",
        "value",
    }
    assert all(re.match("https?:|mailto:", v) for name, v in page.attributes if name == "href")


def test_a_turn_shows_its_tools_only_if_the_rubric_lists_them():
    turn = {"role": "assistant", "content": "Done.", "tools_called": [{"name": "refund"}]}
    shown = [
        sections({"turns": [turn]}, fields) for fields in (["turns"], ["turns", "tools_called"])
    ]
    assert [len(one[0]["turns"][0]["sections"]) for one in shown] == [0, 1]


@pytest.mark.django_db
def test_bands_that_are_called_by_numbers_sit_on_those_keys():
    bands = [
        {"name": name, "scores": scores, "description": "."}
        for name, scores in [("0", "0-4"), ("1", "5-10")]
    ]
    given = {"id": "r", "name": "R", "construct": "?", "fields": "input", "acceptable_from": 5}
    panel = rubric_panel(1, RubricSpec.model_validate(given | {"bands": bands}))
    assert [band["key"] for band in panel["bands"]] == ["0", "1"]
