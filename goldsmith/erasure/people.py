"""Erasing a person's identity from one project. Their work stays, under an alias."""

import re

from axes.models import AccessAttempt
from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.db.models import Q
from knox.models import AuthToken

from accounts import audit
from accounts.members import team
from accounts.models import Event, Link, Project, User
from accounts.projects import lock_project
from adjudication.models import Ruling
from exchange.importing.reviewer_names import hash_of_name
from exchange.models import Upload
from goldens.releases.making import withdraw_those_naming
from goldsmith_core.database import forget_old_pages
from goldsmith_core.errors import Refused
from labeling import tallies
from labeling.models.labels import SECOND_READING
from labeling.models.tallies import Tally
from labeling.rounds.capacity import remove_member
from labeling.sheets.reserving import cancel
from labeling.sheets.states import sheets_out

ACTION = "erased a person"
# For each model that names a user and has no `project` field: its lookup to the project.
# A model that is missing here makes the erasure fail, so none can be overlooked.
PATH_TO_PROJECT = {
    "labeling.Slot": "round__project",
    "labeling.Bookmark": "round__project",
    "labeling.Assignment": "round__project",
    "labeling.BlindSheet": "round__project",
    "labeling.Exposure": "case__project",
    "adjudication.Ruling": "review__project",
    "calibration.Check": "judge__project",
    "calibration.Calibration": "judge__project",
    "calibration.Acceptance": "calibration__judge__project",
    "calibration.Verification": "run__project",
}


@transaction.atomic
def erase_person(project: Project, name: str, reason: str, actor: User | None) -> str:
    """`name` is an address, or a reviewer's name from an import. Returns their new name."""
    lock_project(project)
    user = User.objects.filter(email=name.lower(), memberships__project=project).first()
    name = user.email if user else name
    if not (user or project.reviewers.filter(name=name) or project.links.filter(email=name)):
        raise Refused(f"{project.slug} knows nobody as {name!r}. Name a member by their address.")
    if not reason.strip():
        raise Refused("Give the reason, for the audit trail.")
    if member := user and team(project).filter(user=user).first():
        remove_member(member, actor)
    for sheet in sheets_out(round__project=project, reviewer__name=name):
        cancel(sheet, actor)
    number = project.events.filter(action=ACTION).count() + 1
    alias = f"erased-{number}@project-{project.pk}.invalid"
    audit.record(project, actor, ACTION, f"now {alias}: {reason.strip()}")
    _rename(project, [name, user.name] if user and user.name else [name], alias)
    if user:
        _reassign_rows(project, user, alias)
    transaction.on_commit(forget_old_pages)
    return alias


def _rename(project: Project, names: list[str], alias: str) -> None:
    for ending in ("", SECOND_READING):
        project.reviewers.filter(name=names[0] + ending).update(
            name=alias + ending, former_name=hash_of_name(project, names[0] + ending)
        )
    project.links.filter(email=names[0]).update(email=alias, spent=True)
    Ruling._base_manager.filter(review__project=project, owner__in=names).update(owner=alias)
    withdraw_those_naming(project, names, alias)
    project.uploads.exclude(state=Upload.State.QUEUED).delete()
    if "@" in names[0]:  # the trail names people by their address alone
        mention = re.compile(rf"(?<![\w.+-]){re.escape(names[0])}(?![\w-]|\.\w)", re.IGNORECASE)
        for event in project.events.filter(detail__icontains=names[0]):
            Event._base_manager.filter(pk=event.pk).update(detail=mention.sub(alias, event.detail))


def _reassign_rows(project: Project, user: User, alias: str) -> None:
    """Give this project's rows to an account that nobody owns. Other projects keep theirs."""
    placeholder = User.objects.create(email=alias, is_active=False, password=make_password(None))
    for relation in User._meta.get_fields(include_hidden=True):
        field = getattr(relation, "field", None)
        if field and field.model is not AuthToken:  # a token belongs to no project
            path = PATH_TO_PROJECT.get(field.model._meta.label, "project")
            rows = field.model._base_manager.filter(Q((path, project), (field.name, user)))
            rows.update(**{field.name: placeholder})
    for round_id in project.rounds.values_list("pk", flat=True):
        done = Tally.objects.filter(project=project, name=tallies.done(round_id, user.pk))
        done.update(name=tallies.done(round_id, placeholder.pk))
    if not user.memberships.exists():
        AuthToken.objects.filter(user=user).delete()
        AccessAttempt.objects.filter(username=user.email).delete()
        Link.objects.filter(project=None, email=user.email).delete()
        User.objects.filter(pk=user.pk).delete()
