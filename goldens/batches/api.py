from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from goldens.batches import comparison, regressions, sampling
from goldens.batches import report_types as types
from goldens.batches.pass_rate import BatchResult, result_of
from goldens.batches.sampling import LARGEST_SAMPLE, SAMPLE
from goldens.batches.watch import switching, treating
from goldens.batches.watch.reports import watch_report
from goldens.models import Release
from goldsmith_core.web.api import returns, valid
from goldsmith_core.web.pages import PAGE_SIZE, or_404
from labeling.cases.batches import batch_if_named, find_batch
from labeling.rounds.opening import MOST_REVIEWERS
from metrics.calibration.scored_gold import scored_gold_of
from metrics.judge.api.base import JudgeView
from metrics.report.api.calibration import OpenedReviewRound
from metrics.report.errors import describe_scored
from metrics.stats.figures import plain


def _batch(**options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=100, allow_blank=True, **options)


class WatchSettings(serializers.Serializer[Any]):
    """Omitted fields keep their values."""

    on = serializers.BooleanField(default=True)
    budget = serializers.FloatField(required=False, help_text="Dollars a batch.")
    sample = serializers.IntegerField(required=False, help_text="Cases to label in each batch.")
    reviewers = serializers.IntegerField(
        required=False, help_text="Labels per case. 0 means two, or one in a team of one."
    )


class BatchTreatment(serializers.Serializer[Any]):
    batch = _batch()
    leave_out = serializers.BooleanField(default=False)


class MissedQuery(serializers.Serializer[Any]):
    batch = _batch(required=False)
    page = serializers.IntegerField(min_value=1, max_value=10**9, default=1)


class RegressionChoice(serializers.Serializer[Any]):
    case = serializers.CharField(max_length=400)
    keep = serializers.BooleanField(
        default=True, help_text="False removes the case from the regression goldens."
    )


class OfBatch(serializers.Serializer[Any]):
    batch = _batch(default="")


class RandomSample(OfBatch):
    size = serializers.IntegerField(min_value=1, max_value=LARGEST_SAMPLE, default=SAMPLE)
    reviewers = serializers.IntegerField(min_value=1, max_value=MOST_REVIEWERS, default=2)


class BatchPair(serializers.Serializer[Any]):
    a = _batch()
    b = _batch()


class SampleOfBoth(BatchPair):
    size = serializers.IntegerField(
        min_value=1, max_value=LARGEST_SAMPLE, required=False, help_text="From each batch."
    )
    reviewers = serializers.IntegerField(min_value=1, max_value=MOST_REVIEWERS, required=False)


class OfAJudge(JudgeView):
    def release(self) -> Release:
        return switching.last_release(self.member.project, self.judge.slug)


class OfOneBatch(OfAJudge):
    def result(self) -> BatchResult:
        judge, name = self.judge, valid(OfBatch, self.request.query_params)["batch"]
        return result_of(judge, find_batch(judge.project, name))


class Estimate(OfOneBatch):
    @extend_schema(parameters=[OfBatch])
    @returns(types.EstimateReport)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """A batch's pass rate. Totals only, so it exposes nobody."""
        return Response(plain(self.result().report()))


class Worst(OfOneBatch):
    @extend_schema(parameters=[OfBatch])
    @returns(types.LowestScoredCases)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """A batch's lowest scores. Reading them exposes you to those cases."""
        result = self.result()
        worst = describe_scored(result.scored_gold, self.member, result.worst())
        return Response({"cases": list(worst.values())})


class RandomSampleView(OfAJudge):
    @extend_schema(request=RandomSample)
    @returns(OpenedReviewRound, 201)
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Open a round over a random sample of a batch, whose gold will correct its estimate."""
        found, asked = self.judge, valid(RandomSample, request.data)
        batch = find_batch(self.member.project, asked.pop("batch"))
        round, cases = sampling.open_sample(found, batch, self.member.user, **asked)
        return Response({"round": round.number, "cases": cases}, status=201)


class WatchView(OfAJudge):
    @returns(types.WatchReport)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """Each monitor batch's figures, and the alarms. A worker keeps them up to date."""
        watch = or_404(switching.find_watch, self.member.project, self.judge.slug)
        return Response(watch_report(watch))

    @extend_schema(request=WatchSettings)
    @returns(types.WatchReport)
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Switch the watch on or off, or change it."""
        given = valid(WatchSettings, request.data)
        which = (self.member.project, self.judge.slug, self.member.user)
        is_on = given.pop("on")
        watch = switching.switch_on(*which, **given) if is_on else switching.switch_off(*which)
        return Response(watch_report(watch))


class WatchBatches(OfAJudge):
    @extend_schema(request=BatchTreatment)
    @returns(None, 202)
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Have a batch scored and sampled without waiting, or leave it out as an experiment."""
        given = valid(BatchTreatment, request.data)
        own, metric = self.member.project, self.judge.slug
        batch = find_batch(own, given["batch"])
        if given["leave_out"]:
            treating.leave_out(batch, self.member.user)
        else:
            treating.watch_now(switching.find_watch(own, metric), batch, self.member.user)
        return Response(status=202)


class WatchMissed(OfAJudge):
    @extend_schema(parameters=[MissedQuery])
    @returns(types.MissedReport)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """The monitor cases that the judge got wrong. Your later labels on them are not blind."""
        asked, release = valid(MissedQuery, request.query_params), self.release()
        batch = batch_if_named(self.member.project, asked.get("batch"))
        scored_gold, end = scored_gold_of(release.judge), asked["page"] * PAGE_SIZE
        wrong = regressions.missed_cases(scored_gold, batch)
        cases = regressions.describe_missed(scored_gold, self.member, wrong[end - PAGE_SIZE : end])
        return Response({"count": len(wrong), "cases": cases})


class RegressionGoldens(OfAJudge):
    @extend_schema(request=RegressionChoice)
    @returns(None, 204)
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Add a labelled monitor case to later releases, so that it is tested at each merge."""
        given, user = valid(RegressionChoice, request.data), self.member.user
        regressions.set_regression_golden(self.release(), given["case"], user, keep=given["keep"])
        return Response(status=204)


class OfTwoBatches(OfAJudge):
    def both(self) -> comparison.TwoBatches:
        judge, asked = self.judge, valid(BatchPair, self.request.query_params)
        return comparison.TwoBatches(judge, comparison.two_batches(judge, **asked))


class CompareBatches(OfTwoBatches):
    @extend_schema(parameters=[BatchPair])
    @returns(types.BatchComparison)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """B's pass rate minus A's. Totals only, so you stay blind."""
        return Response(plain(self.both().report()))

    @extend_schema(request=SampleOfBoth)
    @returns(OpenedReviewRound, 201)
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Open one round over a random sample of both, whose gold corrects the difference."""
        found, given = self.judge, valid(SampleOfBoth, request.data)
        batches = comparison.two_batches(found, given.pop("a"), given.pop("b"))
        round, cases = sampling.sample_both(found, batches, self.member.user, **given)
        return Response({"round": round.number, "cases": cases}, status=201)


class ComparedInputs(OfTwoBatches):
    @extend_schema(parameters=[BatchPair])
    @returns(types.ChangedInputs)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """The inputs that changed most, each way. Your later labels on them are not blind."""
        return Response(self.both().changed_inputs(self.member))
