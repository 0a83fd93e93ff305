"""A watch's report. Totals only, so reading it records no exposure."""

from typing import cast

from goldens.batches.pass_rate import rates_in_words
from goldens.batches.report_types import BatchFigures, BatchRow, WatchReport
from goldens.batches.watch.alarms import shown_alarms
from goldens.models import Watch, WatchedBatch
from goldsmith_core.plurals import counted
from metrics.runs.models import Run

COLUMNS = (
    *("watch", "figures", "treatment", "trouble", "round__number"),
    *("batch__name", "batch__created_at", "batch__experiment"),
    *("release__version", "release__judge__slug", "release__judge__version"),
    *("run__number", "run__state", "run__why"),
)
LEFT_OUT = "left-out"  # in place of an experiment's treatment


def watch_report(watch: Watch) -> WatchReport:
    rows = watch.batches.exclude(mark="").order_by("batch")
    rows = rows.select_related("batch", "release__judge", "round", "run")
    batches = [_row(row) for row in rows.only(*COLUMNS)]
    return {
        "metric": watch.metric,
        "on": watch.on,
        "budget": watch.budget,
        "sample": watch.sample,
        "reviewers": watch.reviewers,
        "finding": _finding(watch, charted(batches)),
        "alarms": shown_alarms(watch) if watch.on else [],
        "batches": batches,
    }


def _row(row: WatchedBatch) -> BatchRow:
    run, is_left_out = row.run, row.batch.experiment
    is_cut_short = run and run.state == Run.State.STOPPED and not row.figures["all_decided"]
    return {
        **cast(BatchFigures, row.figures),
        "batch": row.batch.name,
        "at": row.batch.created_at,
        "release": row.release.version,
        "judge": str(row.release.judge),
        "treatment": LEFT_OUT if is_left_out else row.treatment,
        "round": row.round.number if row.round else None,
        "run": run.number if run else None,
        "trouble": "" if is_left_out else row.trouble or (run.why if run and is_cut_short else ""),
    }


def charted(batches: list[BatchRow]) -> list[BatchRow]:
    return [row for row in batches if row["treatment"] != LEFT_OUT]


def _finding(watch: Watch, rows: list[BatchRow]) -> str:
    if not watch.on:
        return "The watch is off, so these figures are not kept up to date."
    scored = [row for row in rows if row["raw"]["value"] is not None]
    if not scored:
        return "No monitor batch has been scored yet." if rows else "There is no monitor batch yet."
    last = scored[-1]
    sentences = [
        f"The latest scored batch is {last['batch'] or '(no name)'}.",
        rates_in_words(last),
    ]
    if len(scored) > 1 and not any(alarm["kind"] != "refuted" for alarm in watch.alarms):
        sentences.append("No fall beyond chance has been seen.")
    if samples := [r["sample"] for r in rows if r["sample"] and r["release"] == last["release"]]:
        sentences.append(
            f"In {counted(len(samples), 'finished sample')} the judge passed "
            f"{sum(s['false_pass'] for s in samples):,} of {sum(s['bad'] for s in samples):,} bad "
            f"answers, and failed {sum(s['false_fail'] for s in samples):,} of "
            f"{sum(s['good'] for s in samples):,} good ones."
        )
    return " ".join(sentences)
