"""Whether the judge gives the same verdict when it is asked again."""

from collections import defaultdict

from typing_extensions import TypedDict

from accounts.models import User
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.examples import example_groups
from metrics.calibration.scores.showing import ReportedCase, groups_of, open_scores
from metrics.calibration.scores.visibility import hidden_cases
from metrics.judge.engine.reading import PLACES, passes
from metrics.judge.models import Judge
from metrics.report.fresh_review import send_to_round
from metrics.runs.scores import repeats_of
from metrics.stats import phrases
from metrics.stats.figures import Figure
from metrics.stats.means import grouped_mean
from metrics.stats.rates import grouped_rate

NO_REPEATS = (
    "No case with visible scores has been scored twice. Run the judge with 2 or more repeats."
)


class StabilityReport(TypedDict):
    threshold: float
    repeats: int
    measured: int
    unstable: int
    flip_rate: Figure
    spread: Figure
    summary: str


class RepeatedCase(ReportedCase):
    scores: list[float]
    passed: int
    unstable: bool
    flip_rate: float
    spread: float


class OpenedUnstableRound(TypedDict):
    round: int
    cases: int
    summary: str


def stability(
    judge: Judge, threshold: float | None = None
) -> tuple[StabilityReport, list[RepeatedCase]]:
    """The report, and each case whose score moved, the least stable first.

    The flip rate is the chance that two calls on one case give different verdicts. Unlike the
    share of cases that ever flipped, it does not grow with the number of repeats.
    """
    threshold = threshold_of(judge, threshold)
    rows = [_row(pk, scores, threshold) for pk, scores in _repeated(judge).items()]
    groups = groups_of(judge, [row["pk"] for row in rows])
    flips = grouped_rate([row["flip_rate"] for row in rows], groups, empty=NO_REPEATS)
    unstable = sum(row["unstable"] for row in rows)
    summary = NO_REPEATS
    if rows:
        summary = (
            f"At a threshold of {threshold:g}, the judge gave both verdicts on {unstable:,} of "
            f"{counted(len(rows), 'case')}."
        )
    if flips.value is not None and flips.n >= phrases.PLAIN_COUNTS_UNDER:
        summary += (
            f" Asked twice, it changes its verdict on {phrases.per_hundred(flips.value)} of every "
            f"100 cases ({phrases.interval(flips, share=True).removesuffix('%')})."
        )
    report: StabilityReport = {
        "threshold": threshold,
        "repeats": max((len(row["scores"]) for row in rows), default=0),
        "measured": len(rows),
        "unstable": unstable,
        "flip_rate": flips,
        "spread": grouped_mean([row["spread"] for row in rows], groups, empty=NO_REPEATS),
        "summary": summary,
    }
    moved = [row for row in rows if row["spread"]]
    return report, sorted(moved, key=lambda row: (-row["flip_rate"], -row["spread"]))


def send_unstable_to_round(
    judge: Judge,
    actor: User | None = None,
    *,
    threshold: float | None = None,
    reviewers: int = 2,
    again: bool = False,
) -> OpenedUnstableRound:
    """With `again`, cases that are already labelled are sent too."""
    cases = [row["pk"] for row in stability(judge, threshold)[1] if row["unstable"]]
    if not cases:
        raise Refused(f"{judge} has no unstable case.")
    round, sent = send_to_round(judge.rubric, cases, actor, reviewers=reviewers, again=again)
    summary = f"Round {round.number} is open, with {counted(sent, 'unstable case')}."
    return {"round": round.number, "cases": sent, "summary": summary}


def _repeated(judge: Judge) -> dict[int, list[float]]:
    hidden, scores = hidden_cases(judge.rubric), defaultdict(list)
    for repeat in range(1, repeats_of(judge) + 1):
        for pk, score in open_scores(judge, hidden, repeat).items():
            scores[pk].append(score)
    left_out = example_groups(judge)
    return {pk: each for pk, each in scores.items() if len(each) > 1 and pk not in left_out}


def _row(pk: int, scores: list[float], threshold: float) -> RepeatedCase:
    calls, passed = len(scores), sum(passes(score, threshold) for score in scores)
    return {
        "pk": pk,
        "scores": scores,
        "passed": passed,
        "unstable": 0 < passed < calls,
        "flip_rate": 2 * passed * (calls - passed) / (calls * (calls - 1)),
        "spread": round(max(scores) - min(scores), PLACES),
    }
