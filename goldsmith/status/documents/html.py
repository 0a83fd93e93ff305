"""The report as HTML that needs no other file and runs no script."""

import re
from importlib.resources import files

from django.template.loader import render_to_string
from django.utils.safestring import mark_safe

from goldsmith.status.documents.document import Document

STYLESHEETS = ("goldsmith.css", "charts.css")


def as_html(document: Document) -> str:
    context = {"document": _plain(document), "style": mark_safe(_style())}
    return render_to_string("report/file.html", context)


def as_notebook_output(document: Document) -> str:
    """A part of another page, so the style is nested under the report's own element."""
    style = re.sub(r"(?m)^\s*(:root|body) \{", "& {", _style())
    context = {"document": _plain(document), "style": mark_safe(f".goldsmith {{ {style} }}")}
    return render_to_string("report/notebook.html", context)


def _style() -> str:
    static = files("goldsmith") / "static"
    return "".join((static / name).read_text(encoding="utf-8") for name in STYLESHEETS)


def _plain(document: Document) -> dict[str, object]:
    names = ("project", "reading", "passing_in_words", "sections", "judges", "notices")
    return {name: getattr(document, name) for name in names}
