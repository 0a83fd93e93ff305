"""Calls on stability, bias, pairs and comparison."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from exchange.files.outcome import Imported
from exchange.importing.pairs import import_pairs
from exchange.tables.source import Source
from goldsmith_core.web.api import returns, valid
from metrics.calibration.scores.run_plans import RunPlan
from metrics.calibration.scores.showing import revealed
from metrics.diagnostics import comparison, pairs, probes
from metrics.diagnostics.length import LengthReport, length_report
from metrics.diagnostics.stability import (
    OpenedUnstableRound,
    RepeatedCase,
    StabilityReport,
    send_unstable_to_round,
    stability,
)
from metrics.judge.api.base import JudgeView, PageQuery, PaidSerializer, RubricView, results
from metrics.judge.describing import other_judge
from metrics.runs.progress import RunCounts, count_run
from metrics.stats.figures import plain


class ThresholdQuery(serializers.Serializer[Any]):
    threshold = serializers.FloatField(default=None, help_text="By default the judge's own.")


class PairsQuery(ThresholdQuery, PageQuery):
    pass


class CasesQuery(PairsQuery):
    cases = serializers.BooleanField(
        default=False, help_text="List the cases. Your later labels on them are then not blind."
    )


class ComparisonQuery(CasesQuery):
    against = serializers.CharField(default="", help_text="By default the version before.")


class UnstableRoundSerializer(ThresholdQuery):
    reviewers = serializers.IntegerField(default=2)
    again = serializers.BooleanField(
        default=False, help_text="Also send cases that are already labelled."
    )


class ProbesSerializer(PaidSerializer):
    sample = serializers.IntegerField(default=probes.USUAL_SAMPLE, help_text="Cases to copy.")


class PairFileSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()


class StabilityPage(StabilityReport, total=False):
    results: list[RepeatedCase]
    next: str | None
    previous: str | None


class BiasReport(probes.ProbeReport):
    length: LengthReport


class PairsPage(pairs.PairReport):
    results: list[pairs.ScoredPair]
    next: str | None
    previous: str | None


class ComparisonPage(comparison.ComparisonReport, total=False):
    results: list[comparison.ComparedCase]
    next: str | None
    previous: str | None


class Stability(JudgeView):
    @extend_schema(parameters=[CasesQuery])
    @returns(StabilityPage)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """How often repeats change the verdict."""
        given = valid(CasesQuery, request.query_params)
        report, rows = stability(self.judge, given["threshold"])
        body = plain(report)
        if given["cases"]:
            body |= results(request, rows, lambda some: revealed(self.member, self.judge, some))
        return Response(body)

    @extend_schema(request=UnstableRoundSerializer)
    @returns(OpenedUnstableRound, 201)
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Send the unstable cases to a round."""
        given = valid(UnstableRoundSerializer, request.data)
        return Response(send_unstable_to_round(self.judge, self.member.user, **given), status=201)


class Bias(JudgeView):
    @extend_schema(parameters=[ThresholdQuery])
    @returns(BiasReport)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """The shift under each probe, and score against length within a gold band."""
        report = probes.probe_report(self.judge, **valid(ThresholdQuery, request.query_params))
        return Response(plain({**report, "length": length_report(self.judge)}))

    @extend_schema(request=ProbesSerializer)
    @returns(RunPlan)
    @returns(RunCounts, 201)
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Queue a run over probe copies of open cases."""
        given = valid(ProbesSerializer, request.data)
        if given.pop("dry_run"):
            return Response(probes.plan_probes(self.judge, given["sample"]))
        run = probes.start_probes(self.judge, self.member.user, **given)
        return Response(count_run(run), status=201)


class Pairs(JudgeView):
    @extend_schema(parameters=[PairsQuery])
    @returns(PairsPage)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """How often the good version scores higher, and the pairs where it does not."""
        threshold = valid(PairsQuery, request.query_params)["threshold"]
        report, rows = pairs.pair_report(self.judge, threshold)
        return Response(plain(report) | results(request, rows))

    @extend_schema(request=PaidSerializer)
    @returns(RunPlan)
    @returns(RunCounts, 201)
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Queue a run over the rubric's pairs."""
        given = valid(PaidSerializer, request.data)
        if given.pop("dry_run"):
            return Response(pairs.plan_pairs(self.judge))
        run = pairs.start_pairs(self.judge, self.member.user, **given)
        return Response(count_run(run), status=201)


class PairFiles(RubricView):
    @extend_schema(request={"multipart/form-data": PairFileSerializer})
    @returns(Imported, 201)
    def post(self, request: Request, project: str, rubric: str) -> Response:
        """Import good and bad versions of answers, for every judge of this rubric."""
        file = valid(PairFileSerializer, request.data)["file"]
        done = import_pairs(self.rubric, Source(file.file, file.name), self.member.user)
        return Response(asdict(done), status=201)


class Comparison(JudgeView):
    @extend_schema(parameters=[ComparisonQuery])
    @returns(ComparisonPage)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """The paired difference from another judge, and the cases that flipped."""
        given = valid(ComparisonQuery, request.query_params)
        old = other_judge(self.judge, given["against"])
        report, rows = comparison.compare(self.judge, old, given["threshold"])
        body = plain(report)
        if given["cases"]:
            body |= results(
                request,
                rows,
                lambda some: comparison.revealed_to(self.member, self.judge, old, some),
            )
        return Response(body)
