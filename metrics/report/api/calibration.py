"""Agreement and calibration over the API."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from typing_extensions import TypedDict

from accounts.endpoints import LeadView
from goldsmith_core.web.api import returns, valid
from goldsmith_core.web.pages import PAGE_SIZE
from labeling.cases.batches import batch_if_named
from labeling.rubrics.versions import find_rubric
from metrics.calibration import report_types as types
from metrics.calibration.calibrations import (
    calibrate,
    current_calibration,
    require_calibration,
    threshold_of,
)
from metrics.calibration.held_out import seal
from metrics.calibration.limits import limits_for, save_limits
from metrics.calibration.overview import judge_rows
from metrics.calibration.scored_gold import scored_gold_of, within_batch
from metrics.judge.api.base import JudgeView, RubricView
from metrics.judge.judges import find_judge
from metrics.report import errors
from metrics.report.api import requests as takes
from metrics.report.calibration_report import calibration_report, check_history
from metrics.report.fresh_review import send_to_fresh_review
from metrics.report.result import JudgeResult
from metrics.report.reviewers.agreement import agreement_report, scored_gold_under
from metrics.report.slices import slice_report
from metrics.stats.figures import plain
from metrics.stats.thresholds import Limits


class CalibrationList(TypedDict):
    judges: list[types.JudgeCalibration]
    sealed: int


class UnsealedCount(TypedDict):
    unsealed: int


class CheckList(TypedDict):
    checks: list[types.CheckSummary]


class MisjudgedPage(TypedDict):
    results: list[types.MisjudgedCase]
    next: str | None


class MissedCases(TypedDict):
    cases: list[types.MisjudgedCase]


class OpenedReviewRound(TypedDict):
    round: int
    cases: int


class Agreement(LeadView):
    @extend_schema(parameters=[takes.AgreementQuery])
    @returns(types.AgreementReport)
    def get(self, request: Request, project: str) -> Response:
        """Reviewers against each other, and a judge against them on tune."""
        asked = valid(takes.AgreementQuery, request.query_params)
        rubric = find_rubric(self.member.project, asked.pop("rubric"))
        judge = asked.pop("judge", None)
        asked["batch"] = batch_if_named(self.member.project, asked.get("batch"))
        scored_gold = (
            scored_gold_under(rubric, find_judge(self.member.project, judge)) if judge else None
        )
        return Response(plain(agreement_report(rubric, scored_gold, **asked)))


class Calibrations(LeadView):
    @returns(CalibrationList)
    def get(self, request: Request, project: str) -> Response:
        """What is on record for each judge."""
        found = self.member.project
        return Response({"judges": judge_rows(found), "sealed": seal.sealed_count(found)})


class LimitsView(RubricView):
    @returns(Limits)
    def get(self, request: Request, project: str, rubric: str) -> Response:
        """The team's limits under this rubric."""
        return Response(plain(limits_for(self.rubric)))

    @extend_schema(request=takes.TeamLimitsSerializer)
    @returns(Limits)
    def post(self, request: Request, project: str, rubric: str) -> Response:
        """Set the team's limits, which later calibrations under this rubric start from."""
        limits = limits_for(self.rubric, **valid(takes.TeamLimitsSerializer, request.data))
        save_limits(self.rubric, limits, self.member.user)
        return Response(plain(limits))


class UnsealView(LeadView):
    @extend_schema(request=takes.Unseal)
    @returns(UnsealedCount)
    def post(self, request: Request, project: str) -> Response:
        """Move every held-out case into tune, for good. Without `confirm`, it only warns."""
        confirmed = valid(takes.Unseal, request.data)["confirm"]
        moved = seal.unseal(self.member.project, self.member.user, confirmed=confirmed)
        return Response({"unsealed": moved})


class CalibrationView(JudgeView):
    @returns(types.CalibrationReport)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """The judge's current calibration, and whether it still holds."""
        calibration = require_calibration(self.judge)
        return Response(plain(calibration_report(calibration, scored_gold_of(self.judge))))

    @extend_schema(request=takes.Calibrate)
    @returns(types.CalibrationReport)
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Choose a threshold on tune. With `check`, a held-out check chooses it, or tests yours."""
        scored_gold, asked = scored_gold_of(self.judge), valid(takes.Calibrate, request.data)
        how = {"threshold": asked.pop("threshold", None), "check": asked.pop("check")}
        limits = limits_for(self.judge.rubric, **asked)
        made = calibrate(scored_gold, limits, self.member.user, **how)
        return Response(plain(calibration_report(made, scored_gold)))


class Checks(JudgeView):
    @returns(CheckList)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """Every check under this judge's rubric id, whatever the judge."""
        return Response({"checks": check_history(self.judge.rubric)})


class Errors(JudgeView):
    @extend_schema(parameters=[takes.PageOfErrors])
    @returns(MisjudgedPage)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """False passes on tune, then false fails. Reading a page exposes you to its cases."""
        asked = valid(takes.PageOfErrors, request.query_params)
        batch = batch_if_named(self.member.project, asked.get("batch"))
        scored_gold = within_batch(scored_gold_of(self.judge), batch)
        wrong = JudgeResult(scored_gold, asked.get("threshold")).errors
        end = asked["page"] * PAGE_SIZE
        after = replace_query_param(request.build_absolute_uri(), "page", asked["page"] + 1)
        rows = errors.describe_errors(scored_gold, self.member, wrong[end - PAGE_SIZE : end])
        return Response({"results": rows, "next": after if end < len(wrong) else None})


class Missed(JudgeView):
    @returns(MissedCases)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """The errors in later gold that refute the calibration. Reading them exposes you."""
        scored_gold, current = scored_gold_of(self.judge), current_calibration(self.judge)
        return Response({"cases": errors.missed_in_later_gold(current, scored_gold, self.member)})


class FreshReviewView(JudgeView):
    @extend_schema(request=takes.FreshReview)
    @returns(OpenedReviewRound, 201)
    def post(self, request: Request, project: str, judge: str) -> Response:
        """Open a round over the judge's errors, mixed with cases that it got right."""
        asked = valid(takes.FreshReview, request.data)
        scored_gold, threshold = (
            scored_gold_of(self.judge),
            threshold_of(self.judge, asked.pop("threshold", None)),
        )
        round, cases = send_to_fresh_review(scored_gold, threshold, self.member.user, **asked)
        return Response({"round": round.number, "cases": cases}, status=201)


class Slices(JudgeView):
    @extend_schema(parameters=[takes.AtThreshold])
    @returns(types.SliceReport)
    def get(self, request: Request, project: str, judge: str) -> Response:
        """Both error rates in every slice of tune, the worst first."""
        asked = valid(takes.AtThreshold, request.query_params).get("threshold")
        return Response(
            plain(slice_report(scored_gold_of(self.judge), threshold_of(self.judge, asked)))
        )
