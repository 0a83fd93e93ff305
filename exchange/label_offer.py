"""When an upload's preview offers "Label them now", and where that button leads."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import Project
from exchange import previews, uploads
from exchange.assess.combined.table import read_combined
from exchange.assess.rubric import own_rubrics
from exchange.assess.unlabelled import unlabelled_kind
from exchange.column_meanings import worth_showing
from exchange.importing.imports import Options
from exchange.models import Upload
from exchange.reading_form import ReadingForm
from exchange.tables.columns import KEEP
from exchange.tables.source import Source
from goldsmith_core.errors import Refused
from labeling.cases.batches import Use
from labeling.rounds.starting import FIRST_SAMPLE


def shown(project: Project, about: previews.ShownUpload, options: Options) -> dict[str, object]:
    files = about.get("files", {}).values()
    holds = {column["heading"]: column["read_as"] for file in files for column in file["columns"]}
    lacks_labels = any("label" in file["wanted"] for file in files)
    return {
        "to_label": options.to_label,
        "may_label": lacks_labels or _are_for_calibrating(project, options),
        "first_sample": FIRST_SAMPLE,
        "has_scores": any(each.startswith("score") for each in holds.values()),
        "tags": [heading[:60] for heading, each in holds.items() if each == KEEP][:10],
    }


def after_sending(request: HttpRequest, stored: Upload) -> HttpResponse:
    if stored.state != Upload.State.DONE or not uploads.options_of(stored).to_label:
        return redirect("import", stored.project.slug, stored.pk)
    for sentence in stored.outcome["for_the_desk"]:
        messages.warning(request, sentence)
    return redirect("desk", stored.project.slug)


def needs_no_preview(stored: Upload) -> bool:
    """Whether it was read with no question, and with nothing to remark after the reading."""
    about = previews.describe(stored)
    asks = about["error"] or ("placement" in about and about["placement"]["question"])
    return not (asks or worth_showing(about["notices"][1:]))


def _are_for_calibrating(project: Project, options: Options) -> bool:
    return options.kind == "cases" and options.use(project) == Use.CALIBRATE


def at_first(project: Project, options: Options, afresh: Callable[[], list[Source]]) -> Options:
    """Labelling is the main offer for a table with no labels, and for a project's first cases."""
    if options.kind == "table" and (kind := unlabelled_kind(afresh, project)):
        return replace(options, kind=kind, to_label=True)
    is_first = _are_for_calibrating(project, options) and not project.reviews.exists()
    return replace(options, to_label=is_first)


def _knows_of_labels(about: previews.ShownUpload) -> bool:
    """Whether the preview has found the column of labels, or has asked which it is."""
    return any(
        "label" in file["wanted"] or any(c["read_as"].startswith("label") for c in file["columns"])
        for file in about.get("files", {}).values()
    )


def _lacks_labels(stored: Upload, options: Options, *, beside_scores: bool = False) -> bool:
    with (
        uploads.opened(stored, options=replace(options, to_label=False)) as sources,
        suppress(Refused),
    ):
        read_combined(sources, own_rubrics(stored.project), stored.project)
    found = [source.found for source in sources]
    has_scores = any(to.startswith("score") for each in found for to in each.columns.values())
    return all(each.lacks_labels for each in found) and (has_scores or not beside_scores)


def revised(
    request: HttpRequest, stored: Upload, about: previews.ShownUpload, form: ReadingForm
) -> Options:
    """Only after an answer may it turn out that a table has no labels, or that it has some."""
    options = _as_pressed(request, stored, form.revised())
    is_open = not (options.to_label or "has_labels" in request.POST or _knows_of_labels(about))
    if options.kind == "table" and (form.moves_the_table() or (is_open and form.has_changed())):
        return replace(options, to_label=_lacks_labels(stored, options))
    return options


def _as_pressed(request: HttpRequest, stored: Upload, options: Options) -> Options:
    """What the button says of the file's labels. A column that is said to hold some decides."""
    if "has_labels" in request.POST and options.kind == "cases":
        options = Options("table", batch=options.batch, origin=options.origin)
        return replace(options, to_label=_lacks_labels(stored, options, beside_scores=True))
    has_labels = any(to.startswith(("label", "agrees")) for to in options.mapping.values())
    if has_labels or "has_labels" in request.POST or "import" in request.POST:
        return replace(options, to_label=False)
    return replace(options, to_label=options.to_label or "label" in request.POST)
