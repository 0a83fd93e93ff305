"""Golden datasets and metrics at a glance, in totals that show no case's verdict."""

from collections import Counter
from functools import cache

from accounts.models import Project
from goldens.dataset import exportable_gold, left_out
from goldens.models import Stage
from goldens.rechecks import latest_rechecks
from goldens.releases.status import (
    ReleaseStatus,
    describe_release,
    drifts_in,
    makes_a_claim,
    release_status,
    releases_of,
)
from goldens.report_types import DatasetSummary, MetricHistory, MetricSummary
from goldens.stages import describe_move, moves_of, stage_of
from labeling.models.rubrics import Rubric
from labeling.rubrics.versions import distinct_versions, latest_rubrics
from metrics.calibration.scored_gold import GoldReader, scored_gold_of
from metrics.judge.judges import latest_judges

UNCHANGED = ReleaseStatus([], "")


def datasets(project: Project) -> list[DatasetSummary]:
    """The golden dataset of each rubric's last version, and of earlier ones that have gold."""
    latest = latest_rubrics(project)
    found = [(rubric in latest, _dataset(rubric)) for rubric in distinct_versions(project)]
    return [dataset for is_latest, dataset in found if is_latest or dataset["goldens"]]


def _dataset(rubric: Rubric) -> DatasetSummary:
    settled = Counter(gold.settled for gold in exportable_gold(rubric).values())
    return {
        "rubric": rubric.slug,
        "version": rubric.version,
        "name": rubric.spec.name,
        "goldens": settled.total(),
        "unanimous": settled["unanimous"],
        "ruling": settled["ruling"],
        "majority": settled["majority"],
        "single": settled["single"],
        "left_out": left_out(rubric),
    }


def metrics_of(
    project: Project, read_gold: GoldReader | None = scored_gold_of
) -> list[MetricSummary]:
    """Each judge's id, with its stage and its last release.

    `read_gold=None` is faster, but does not notice that later gold has refuted a release.
    """
    stages = dict(project.moves.order_by("pk").values_list("metric", "stage"))
    releases = project.releases.defer("archive", "cases").order_by("version")
    last = {
        metric: describe_release(
            release, release_status(release, read_gold) if read_gold else UNCHANGED
        )
        for metric, release in {release.metric: release for release in releases}.items()
    }
    hashes, drifts = dict(releases.values_list("metric", "judge__hash")), drifts_in(project)
    return [
        {
            "metric": judge.slug,
            "stage": stages.get(judge.slug, Stage.EXPERIMENTAL),
            "release": last.get(judge.slug),
            "drifted": hashes.get(judge.slug) in drifts,
        }
        for judge in latest_judges(project)
    ]


def metric_history(project: Project, metric: str) -> MetricHistory:
    releases = list(releases_of(project, metric))
    read_gold = cache(scored_gold_of)
    status = release_status(releases[-1], read_gold) if releases else UNCHANGED
    # Releases of one calibration are revoked together, so each calibration is read once.
    claiming = {r.calibration_id: r for r in releases if makes_a_claim(r)}
    statuses = {pk: release_status(r, read_gold) for pk, r in claiming.items()}
    return {
        "metric": metric,
        "stage": stage_of(project, metric),
        "stale": status.changes,
        "releases": [
            describe_release(r, statuses.get(r.calibration_id, UNCHANGED))
            for r in reversed(releases)
        ],
        "moves": [describe_move(move) for move in moves_of(project, metric).reverse()],
        "rechecks": latest_rechecks(project, metric),
    }
