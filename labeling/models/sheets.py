"""Blind sheets: a round's cases in a spreadsheet, for one person. No text is stored here."""

from django.db import models
from django.utils import timezone

from accounts.models import User
from labeling.models.labels import Reviewer
from labeling.models.rounds import Assignment, Round
from labeling.models.rubrics import Rubric


class BlindSheet(models.Model):
    round = models.ForeignKey(Round, models.PROTECT, related_name="sheets", db_index=False)
    number = models.PositiveIntegerField()
    reviewer = models.ForeignKey(Reviewer, models.PROTECT, related_name="sheets")
    # Who holds its slots. For a person without an account, a nameless user who cannot sign in.
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    rubrics = models.ManyToManyField(Rubric, related_name="+")  # as they were worded
    created_at = models.DateTimeField(default=timezone.now)
    returned_at = models.DateTimeField(null=True)  # the first time
    cancelled_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_sheet_a_number", fields=["round", "number"])
        ]

    @property
    def versions(self) -> list[Rubric]:
        return sorted(self.rubrics.all(), key=lambda rubric: rubric.slug)


class SheetRow(models.Model):
    """Rows are in the order of their ids."""

    sheet = models.ForeignKey(BlindSheet, models.PROTECT, related_name="rows")
    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="sheet_rows")
    token = models.CharField(max_length=20, unique=True)  # random, so it says nothing of the case
    given_before = models.BooleanField(
        default=False
    )  # they had put it off, at the desk or on a sheet
