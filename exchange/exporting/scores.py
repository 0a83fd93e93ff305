"""The rows behind `export scores`."""

from collections.abc import Iterator

from accounts.models import User
from exchange.files.outcome import Export
from goldsmith_core.chunks import chunks
from labeling.review.exposure import expose
from metrics.calibration.scores.visibility import Hidden, hidden_cases, withheld_sentence
from metrics.judge.models import Judge
from metrics.runs.scores import JudgeScores, reasons_of, repeats_of, scores_of

COLUMNS = ("case", "score", "repeat", "reason", "error")


def score_export(judge: Judge, viewer: User | None) -> Export:
    """Every decision that may be shown, in the columns that an import takes. For leads only."""
    repeats = [scores_of(judge, repeat) for repeat in range(1, repeats_of(judge) + 1)]
    hidden = hidden_cases(judge.rubric)
    decided = {case_id for scores in repeats for case_id in (*scores.scored, *scores.unscored)}
    expose(viewer, judge.rubric, (case_id for case_id in decided if case_id not in hidden))
    return Export(COLUMNS, _rows(judge, repeats, hidden), withheld_sentence(hidden.count(decided)))


def _rows(judge: Judge, repeats: list[JudgeScores], hidden: Hidden) -> Iterator[dict[str, object]]:
    keys = dict(judge.project.cases.filter(removed_at=None).values_list("pk", "key"))
    for repeat, scores in enumerate(repeats, 1):
        shown = sorted(
            c for c in keys.keys() & {*scores.scored, *scores.unscored} if c not in hidden
        )
        for chunk in chunks(shown):
            reasons = reasons_of(judge, chunk, repeat)
            for case_id in chunk:
                yield {
                    "case": keys[case_id],
                    "score": scores.scored.get(case_id),
                    "repeat": repeat,
                    "reason": reasons.get(case_id, ""),
                    "error": scores.unscored.get(case_id, ""),
                }
