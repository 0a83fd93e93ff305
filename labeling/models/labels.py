"""What people answered, and what they had been shown when they did."""

from django.db import models
from django.utils import timezone

from accounts.models import Project, User
from goldsmith_core.append_only import AppendOnly
from labeling.models.cases import Case
from labeling.models.rounds import Assignment, Round
from labeling.models.rubrics import Rubric

# Added to the name of someone who works alone, on their second label of a case.
SECOND_READING = " (second reading)"


def person_behind(author: str) -> str:
    return author.removesuffix(SECOND_READING)


class Reviewer(models.Model):
    """An author of labels: a member, named by their email address, or a name from an import.

    A member's second readings have an author of their own, so that they amend nothing.
    """

    project = models.ForeignKey(Project, models.PROTECT, related_name="reviewers")
    name = models.CharField(max_length=280)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # Once erased: a keyed hash of their name, so that an import does not add them a second time.
    former_name = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_reviewer", fields=["project", "name"])]


class Dispute(models.IntegerChoices):
    NONE = 0
    MINOR = 1  # the bands differ, the verdicts do not
    BLOCKING = 2


class CaseReview(models.Model):
    """How far the review of one case under one rubric version has come.

    Lock this row before changing its labels or rulings. `rubric` is always a `labels_version_id`.
    `labeling.review.case_reviews` works out its state, in the transaction that changes the cause.
    """

    project = models.ForeignKey(Project, models.PROTECT, related_name="reviews", db_index=False)
    case = models.ForeignKey(Case, models.PROTECT, related_name="reviews", db_index=False)
    rubric = models.ForeignKey(Rubric, models.PROTECT, related_name="reviews")
    round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="reviews")  # the last

    # A lead asked for no more than one label: by settling for an imported one, or in a round.
    one_is_enough = models.BooleanField(default=False)
    # False if it gets a second label only for what the first said, which would bias agreement.
    in_agreement = models.BooleanField(default=True)

    revision = models.PositiveIntegerField(default=0)  # how many labels, amendments included
    waiting = models.BooleanField(default=False)  # its round has an open slot for it
    complete = models.BooleanField(default=False)
    was_complete = models.BooleanField(default=False)
    # These four stay empty until the review is complete, so no query can reveal a label early.
    single = models.BooleanField(default=False)  # all its labels are one person's
    lowest = models.PositiveSmallIntegerField(null=True)
    highest = models.PositiveSmallIntegerField(null=True)
    dispute = models.PositiveSmallIntegerField(choices=Dispute, default=Dispute.NONE)

    # The number of the ruling in force, or 0. `adjudication` writes it.
    current_ruling = models.PositiveIntegerField(default=0, db_column="standing")

    class Meta:
        db_table = "labeling_sheet"
        constraints = [
            models.UniqueConstraint(name="one_sheet", fields=["case", "rubric"]),
            models.CheckConstraint(
                name="nothing_shows_until_complete",
                condition=models.Q(complete=True, waiting=False)
                | models.Q(
                    complete=False, single=False, lowest=None, highest=None, dispute=Dispute.NONE
                ),
            ),
        ]
        indexes = [
            models.Index(
                name="dispute_queue", fields=["project", "current_ruling", "dispute", "id"]
            ),
            models.Index(
                name="agreed_sheets",
                fields=["project", "current_ruling", "dispute", "id"],
                condition=models.Q(complete=True, dispute=Dispute.NONE),
            ),
            models.Index(
                name="sheets_left_incomplete",
                fields=["rubric", "revision"],
                condition=models.Q(complete=False, waiting=False),
            ),
            models.Index(
                name="ruled_sheets",
                fields=["project", "id"],
                condition=models.Q(current_ruling__gt=0),
            ),
        ]


class LabelImport(models.Model):
    """One file's labels, which a lead can withdraw together."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="label_imports")
    rubric = models.ForeignKey(Rubric, models.PROTECT, related_name="+")
    # Empty for an import from the command line.
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    counts = models.JSONField(default=dict)  # a reviewer's id, to how many labels the file had
    created_at = models.DateTimeField(default=timezone.now)
    withdrawn_at = models.DateTimeField(null=True)


class Label(AppendOnly):
    """One reviewer's band. An amendment is a new label, and the author's last one counts."""

    review = models.ForeignKey(
        CaseReview, models.PROTECT, related_name="labels", db_index=False, db_column="sheet_id"
    )
    reviewer = models.ForeignKey(Reviewer, models.PROTECT, related_name="labels")
    number = models.PositiveIntegerField(default=1)  # among this author's labels on the review
    rubric = models.ForeignKey(Rubric, models.PROTECT, related_name="labels")  # as it was worded
    band = models.PositiveSmallIntegerField()  # position, from 0 for the lowest
    note = models.TextField(blank=True)
    unclear = models.BooleanField(default=False)  # the author found the rubric unclear here
    blind = models.BooleanField(null=True)  # unknown for an imported label
    seen_before = models.BooleanField(default=False)  # the author saw it under another version
    assignment = models.ForeignKey(Assignment, models.PROTECT, null=True, related_name="labels")
    imported = models.ForeignKey(
        LabelImport, models.PROTECT, null=True, related_name="+", db_index=False
    )
    blind_sheet = models.ForeignKey(  # the one that it came back on
        "BlindSheet", models.PROTECT, null=True, related_name="+", db_index=False
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="labels_in_order", fields=["review", "reviewer", "number"]
            ),
            models.CheckConstraint(
                name="only_imports_are_of_unknown_blindness",
                condition=models.Q(blind=None, assignment=None)
                | models.Q(blind=False, blind__isnull=False)
                | models.Q(blind__isnull=False, assignment__isnull=False),
            ),
        ]


class Exposure(AppendOnly):
    """This person was shown another's label, the gold or a judge's score for this case."""

    user = models.ForeignKey(User, models.PROTECT, related_name="exposures", db_index=False)
    case = models.ForeignKey(Case, models.PROTECT, related_name="exposures", db_index=False)
    rubric = models.ForeignKey(Rubric, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_exposure", fields=["case", "rubric", "user"])
        ]
