"""Rulings: a lead's decisions on a case review, in order."""

from django.db import models
from django.utils import timezone

from accounts.models import User
from goldsmith_core.append_only import AppendOnly
from labeling.models.labels import CaseReview


class Cause(models.TextChoices):
    PRODUCT = "product", "The team has not decided what the product should do"
    LABELLING = "labelling", "A reviewer slipped"
    RUBRIC = "rubric", "The rubric allows both readings"


QUESTION = models.Q(action="rule", cause=Cause.PRODUCT)  # `Ruling.is_question`, for a query


class Ruling(AppendOnly):
    class Action(models.TextChoices):
        RULE = "rule"  # with the cause `product`, this opens a question and gives no gold
        ANSWER = "answer"  # to that question
        MAJORITY = "majority"
        EXCLUDE = "exclude"
        REOPEN = "reopen"

    review = models.ForeignKey(
        CaseReview, models.PROTECT, related_name="rulings", db_index=False, db_column="sheet_id"
    )
    number = models.PositiveIntegerField()  # on its case review, from 1
    action = models.CharField(max_length=8, choices=Action)
    band = models.PositiveSmallIntegerField(null=True)
    cause = models.CharField(max_length=9, choices=Cause, blank=True)
    reason = models.TextField(blank=True)
    owner = models.CharField(max_length=254, blank=True)  # of a product question
    # Empty for a ruling made on the command line.
    lead = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    lead_labelled = models.BooleanField(default=False)
    # The case review as it was: labels can be amended after a ruling.
    revision = models.PositiveIntegerField()
    lowest = models.PositiveSmallIntegerField(null=True)
    highest = models.PositiveSmallIntegerField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(name="rulings_by_cause", fields=["cause", "action"])]
        constraints = [
            models.UniqueConstraint(name="rulings_in_order", fields=["review", "number"]),
            models.CheckConstraint(
                name="a_ruling_has_a_band_and_a_cause",
                condition=(
                    models.Q(
                        action__in=["rule", "answer"], band__isnull=False, cause__in=Cause.values
                    )
                    | models.Q(action="rule", band=None, cause="product")
                    | models.Q(action="majority", band__isnull=False, cause="")
                    | models.Q(action__in=["exclude", "reopen"], band=None, cause="")
                ),
            ),
        ]

    @property
    def is_question(self) -> bool:
        return self.action == Ruling.Action.RULE and self.cause == Cause.PRODUCT
