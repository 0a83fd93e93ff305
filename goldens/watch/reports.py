"""A watch's report. Totals only, so reading it records no exposure."""

from typing import cast

from goldens.models import Watch
from goldens.watch.alarms import shown_alarms
from goldens.watch.report_types import BatchFigures, BatchRow, WatchReport
from goldsmith_core.plurals import counted
from labeling.models.cases import batch_in_words
from metrics.judge.models import Run
from metrics.stats import phrases
from metrics.stats.figures import Figure

COLUMNS = ("batch__name", "batch__created_at", "release__version", "treatment", "round__number")
OF_THE_RUN = ("run__number", "run__state", "run__why")
LEFT_OUT = "left-out"  # in place of an experiment's treatment


def watch_report(watch: Watch) -> WatchReport:
    rows = watch.batches.exclude(mark="").order_by("batch")
    batches: list[BatchRow] = [
        {
            **cast(BatchFigures, figures),
            "batch": name,
            "at": at,
            "release": release,
            "treatment": LEFT_OUT if experiment else treatment,
            "round": round,
            "run": run,
            "trouble": "" if experiment else trouble or _of_the_run(state, why, figures),
        }
        for name, at, release, treatment, round, run, state, why, trouble, figures, experiment in (
            rows.values_list(*COLUMNS, *OF_THE_RUN, "trouble", "figures", "batch__experiment")
        )
    ]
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


def _of_the_run(state: str | None, why: str, figures: BatchFigures) -> str:
    return why if state == Run.State.STOPPED and not figures["all_decided"] else ""


def charted(batches: list[BatchRow]) -> list[BatchRow]:
    return [row for row in batches if row["treatment"] != LEFT_OUT]


def _finding(watch: Watch, rows: list[BatchRow]) -> str:
    if not watch.on:
        return "The watch is off, so these figures are not kept up to date."
    scored = [row for row in rows if row["raw"]["value"] is not None]
    if not scored:
        return "No monitor batch has been scored yet." if rows else "There is no monitor batch yet."
    last = scored[-1]
    raw, corrected = Figure(**last["raw"]), Figure(**last["corrected"])
    passed = phrases.how_many(round((raw.value or 0) * raw.n), raw.n, raw, "answers")
    sentences = [f"In {batch_in_words(last['batch'])} the judge passes {passed}."]
    if corrected.value is not None:
        sentences.append(
            f"Corrected by its sample, about {phrases.percent(corrected.value)} are acceptable "
            f"({phrases.interval(corrected, share=True)})."
        )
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
