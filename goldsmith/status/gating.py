"""Which judges could gate CI, and whether they do already."""

from collections.abc import Sequence

from goldens.models import Stage
from goldens.releases.joint import joint_release_of
from goldens.releases.provisional import offer_of
from goldens.releases.status import drifted, makes_a_claim, release_status, releases_of
from goldens.stages import stage_of
from metrics.calibration.scored_gold import GoldReader
from metrics.judge.models import Judge
from metrics.report.result import JudgeResult


def can_gate(result: JudgeResult) -> bool:
    judge = result.judge
    is_retired = stage_of(judge.project, judge.slug) == Stage.RETIRED
    return bool(offer_of(result)["can_gate"]) and not (is_retired or drifted(judge))


def is_in_ci(judges: Sequence[Judge], read_gold: GoldReader) -> bool:
    """Whether one release holds just these judges, as they stand today."""
    releases = []
    for judge in judges:
        last = releases_of(judge.project, judge.slug).last()
        if not (last and last.judge_id == judge.pk and makes_a_claim(last)):
            return False
        if release_status(last, read_gold).changes:
            return False
        releases.append(last)
    return len(releases) == 1 or joint_release_of(releases) is not None
