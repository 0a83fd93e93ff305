"""What the API's calls take."""

from rest_framework import serializers

from labeling.rounds.opening import MOST_REVIEWERS
from metrics.calibration.limits import HIGHEST_COST
from metrics.report import fresh_review
from metrics.report.reviewers.agreement import EPSILON


def _share() -> serializers.FloatField:
    return serializers.FloatField(min_value=0, max_value=1, required=False)


class AtThreshold(serializers.Serializer):
    threshold = _share()


class WithinBatch(AtThreshold):
    batch = serializers.CharField(
        max_length=100, allow_blank=True, required=False, help_text="In place of tune."
    )


class PageOfErrors(WithinBatch):
    page = serializers.IntegerField(min_value=1, max_value=10**9, default=1)


class AgreementQuery(WithinBatch):
    rubric = serializers.CharField(max_length=70)
    judge = serializers.CharField(max_length=70, required=False)
    epsilon = serializers.FloatField(min_value=0, max_value=1, default=EPSILON)


class TeamLimitsSerializer(serializers.Serializer):
    false_pass_cost = serializers.FloatField(min_value=0, max_value=HIGHEST_COST, required=False)
    max_false_pass = _share()
    max_false_fail = _share()


class Calibrate(TeamLimitsSerializer, AtThreshold):
    check = serializers.BooleanField(default=False)


class NewRound(serializers.Serializer):
    reviewers = serializers.IntegerField(min_value=1, max_value=MOST_REVIEWERS, default=2)


class FreshReview(NewRound, AtThreshold):
    cases = serializers.IntegerField(
        min_value=1, max_value=fresh_review.MOST_CASES, default=fresh_review.CASES
    )


class Unseal(serializers.Serializer):
    confirm = serializers.BooleanField(default=False)
