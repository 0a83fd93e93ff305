"""The table of a project's batches under one judge. Totals only, so it exposes nobody."""

from collections.abc import Sequence
from typing import Any

from accounts.models import Project
from goldens.batches.links import batch_path
from goldens.batches.pass_rate import left_out_of, rates_in_words, results_of
from goldens.batches.report_types import WatchReport
from goldens.releases.status import releases_of
from labeling.cases.batches import is_monitor_batch
from labeling.models.cases import Batch
from metrics.calibration.overview import calibrated_versions
from metrics.judge.judges import find_judge, latest_judges
from metrics.judge.models import Judge
from metrics.runs.models import Run

Row = dict[str, Any]  # a batch's name and address, with its `BatchRow` or its `BatchFigures`


def usual_judge(project: Project, name: str = "") -> Judge | None:
    """The version that is named, or else the released one: a later one may be a draft.

    With no name it is a judge that is watched, or else the last one released, or else the first.
    """
    watched = project.watches.filter(on=True).order_by("pk").values_list("metric", flat=True)
    released = project.releases.order_by("pk").values_list("metric", flat=True)
    name = name or watched.first() or released.last() or ""
    if not (name := name or next((judge.slug for judge in latest_judges(project)), "")):
        return None
    judge = find_judge(project, name)
    if "@" in name:
        return judge
    release = releases_of(project, judge.slug).last()
    return release.judge if release else next(iter(calibrated_versions(judge)), judge)


def rows_of(judge: Judge, batches: Sequence[Batch], watch: WatchReport | None) -> list[Row]:
    """A running watch has the figures stored, and the others are worked out now.

    A batch that calibrates the judge gets none here: half of it is usually held out.
    """
    found: dict[str, Row] = {r["batch"]: dict(r) for r in watch["batches"]} if watch else {}
    others = [b for b in batches if b.name not in found and is_monitor_batch(b)]
    running = judge.runs.filter(state=Run.State.RUNNING, purpose="")
    # By batch, or None for a run over every batch.
    scoring: dict[int | None, int] = dict(running.values_list("batch", "number"))
    for result in results_of(judge, others):
        run = scoring.get(result.batch.pk) or scoring.get(None)
        figures = result.figures(final=result.all_decided or not run)
        found[result.batch.name] = {**figures, "run": run}
    return [_row(judge, batch, found.get(batch.name, {})) for batch in batches]


def _row(judge: Judge, batch: Batch, figures: Any) -> Row:
    scored_by = figures.get("judge", str(judge))
    return {
        **figures,
        "batch": batch.name,
        "at": batch.created_at,
        "experiment": batch.experiment,
        "url": batch_path(judge.project, scored_by, batch.name),
        "other_judge": "" if scored_by == str(judge) else scored_by,
        "left_out": figures and left_out_of(figures),
        "finding": figures and rates_in_words(figures),
    }


def in_production(rows: Sequence[Row]) -> list[Row]:
    """The rows of the application's real answers that have a rate."""
    with_figures = (row for row in rows if "raw" in row and not row["experiment"])
    return [row for row in with_figures if row["raw"].get("n") or row["corrected"].get("n")]
