"""Each watched batch's figures. They are stored, so that the watch's page reads no case."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from goldens.models import WatchedBatch
from goldens.watch.report_types import BatchFigures
from labeling.models.labels import CaseReview
from metrics.calibration.estimates import cases_of, estimate
from metrics.calibration.scored_gold import scored_gold_of
from metrics.judge.engine.hashing import digest
from metrics.judge.models import Run
from metrics.runs.scores import stored
from metrics.stats.figures import plain, undefined

REVIEW_STATE = ("case", "waiting", "complete", "dispute", "current_ruling", "lowest", "highest")


def renew_figures(
    rows: Sequence[WatchedBatch], sizes: Mapping[int, int], growing: Collection[int]
) -> bool:
    """Recompute outdated figures. Returns whether any were."""
    if not rows:
        return False
    project = rows[0].batch.project_id
    reviews = defaultdict(list)
    of_watched = CaseReview.objects.filter(project=project, case__batch__in=list(sizes))
    for batch, *state in of_watched.order_by("pk").values_list("case__batch", *REVIEW_STATE):
        reviews[batch].append(state)
    running = Run.objects.filter(project=project, state=Run.State.RUNNING, purpose="")
    scoring = set(running.values_list("batch", flat=True))  # None for a run over every batch
    changed = False
    for row in rows:
        size, figures = sizes[row.batch_id], row.figures
        is_whole = figures.get("all_decided") and figures["cases"] == size
        is_scoring = not is_whole and not scoring.isdisjoint({row.batch_id, None})
        # Counting the scores is the slow part, and a batch that has them all gets no more.
        decisions = stored(row.release.judge).filter(case__batch=row.batch)
        scores = None if is_whole or is_scoring else decisions.count()
        final = not is_scoring and row.pk not in growing
        inputs = [row.release_id, row.treatment, size, final, scores, reviews[row.batch_id]]
        if (mark := digest(inputs)) != row.mark:
            row.figures, row.mark, changed = _figures(row, final), mark, True
            row.save(update_fields=["figures", "mark"])
    return changed


def _figures(row: WatchedBatch, final: bool) -> BatchFigures:
    scored_gold = scored_gold_of(row.release.judge, whole=[row.batch])
    report = estimate(scored_gold, row.batch, row.release.contract["threshold"])
    cases, errors = cases_of(scored_gold, row.batch), report["sample_errors"]
    none: Any = plain(undefined(report["corrected"].why or "The sample has no scores."))
    return {
        "cases": report["cases"],
        "groups": len({scored_gold.gold_set.group[c] for c in cases & scored_gold.scores.keys()}),
        "unscored": report["unscored"],
        "all_decided": cases <= scored_gold.scored | scored_gold.failed,
        "final": final,
        "raw": plain(report["raw"]),
        "corrected": plain(report["corrected"]),
        "false_pass_rate": plain(errors.false_pass_rate) if errors else none,
        "false_fail_rate": plain(errors.false_fail_rate) if errors else none,
        "sample": {
            "good": errors.good,
            "bad": errors.bad,
            "false_pass": errors.false_pass,
            "false_fail": errors.false_fail,
        }
        if errors
        else None,
    }
