"""People, projects, the links that let people in, and the audit trail."""

import secrets
from functools import cached_property

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

from goldsmith_core.append_only import AppendOnly


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").strip().lower())


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)  # lower case
    name = models.CharField(max_length=150, blank=True)
    is_active = models.BooleanField(default=True)
    # Came in through the set-up link, and so may create a project without leading one.
    is_founder = models.BooleanField(default=False)
    is_operator = models.BooleanField(default=False)  # may connect models in the browser
    # The single sign-on provider and its id for this person, once they have signed in there.
    subject = models.CharField(max_length=600, blank=True, db_index=True)
    reset_mailed_at = models.DateTimeField(null=True)
    # False when the account was made through a link that a lead saw: the lead may have made it.
    address_is_proven = models.BooleanField(default=True)

    objects = UserManager()

    USERNAME_FIELD = "email"
    EMAIL_FIELD = "email"

    def __str__(self) -> str:
        return self.name or self.email

    @property
    def can_sign_in(self) -> bool:
        return self.has_usable_password() or bool(self.subject)


def new_key() -> str:
    return secrets.token_hex(16)


class Project(models.Model):
    slug = models.SlugField(unique=True, max_length=60)
    name = models.CharField(max_length=150)
    held_out = models.FloatField(default=0.5)
    # Keys the hashes behind splits and anonymous label order. Never shown or exported.
    key = models.CharField(max_length=32, default=new_key)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="held_out_is_a_share", condition=models.Q(held_out__gte=0, held_out__lt=1)
            )
        ]


class Role(models.TextChoices):
    REVIEWER = "reviewer"
    LEAD = "lead"


class Member(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)
    active = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_membership", fields=["project", "user"])]

    @property
    def is_lead(self) -> bool:
        return self.role == Role.LEAD

    @cached_property
    def reviewer_name(self) -> str:
        """The name on their labels."""
        return self.user.email


class Link(models.Model):
    """A secret address that lets its bearer in. Only the secret's hash is stored."""

    class Purpose(models.TextChoices):
        SET_UP = "set-up"
        INVITATION = "invitation"
        DEMO = "demo"

    digest = models.CharField(max_length=64, unique=True)
    purpose = models.CharField(max_length=10, choices=Purpose)
    project = models.ForeignKey(Project, models.PROTECT, null=True, related_name="links")
    email = models.EmailField(blank=True)
    role = models.CharField(max_length=10, choices=Role, blank=True)
    # Empty when the operator made the link on the command line.
    made_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    expires_at = models.DateTimeField()
    spent = models.BooleanField(default=False)
    mailed = models.BooleanField(default=False)  # and so not shown to the lead who made it

    @property
    def proves_address(self) -> bool:
        return self.made_by_id is None or self.mailed


class Event(AppendOnly):
    """One line of a project's audit trail."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="events")
    # None when it was done on the command line.
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=40)
    detail = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(name="events_in_order", fields=["project", "id"])]


class Submission(models.Model):
    """A form that was sent lately; see `accounts.submissions`. It holds nothing that was typed."""

    digest = models.CharField(max_length=64, primary_key=True)
    # The redirect that it got, encrypted. Empty while its view is running.
    answer = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)
