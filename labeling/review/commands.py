from uuid import UUID

import click
from django.http import Http404

from accounts.arguments import of_a_project
from accounts.members import find_member, find_user
from accounts.models import Project
from goldsmith_core.commands.output import Answer, answers
from goldsmith_core.errors import Refused
from goldsmith_core.yaml_definitions import as_yaml
from labeling.review.assignment import next_assignment
from labeling.review.desk import assignment_for, describe, why_empty
from labeling.review.labels import LabelChoice, save_labels

as_reviewer = click.option("--as", "email", required=True, help="The reviewer's address.")


@click.group()
def desk() -> None:
    """Label cases as one of the reviewers."""


@desk.command("next")
@as_reviewer
@of_a_project
def next_case(project: Project, email: str) -> Answer:
    """Print the reviewer's next case: the same one until it is answered."""
    member = find_member(project, email)
    if assignment := next_assignment(member):
        described = describe(assignment)
        return Answer(described, as_yaml(described).rstrip())
    why = why_empty(member)
    return Answer({"id": None, "why": why}, why)


@desk.command()
@click.argument("key", type=click.UUID, metavar="ID")
@click.argument("band")
@as_reviewer
@click.option("--rubric", help="Needed when the round has several.")
@click.option("--note", default="")
@click.option("--unclear", is_flag=True, help="The rubric is unclear here.")
@answers
def label(key: UUID, band: str, email: str, rubric: str | None, note: str, unclear: bool) -> Answer:
    """Label the case that `desk next` gave, or amend that label."""
    try:
        member, assignment = assignment_for(find_user(email), key)
    except Http404:
        raise Refused(f"{email} was not given the case {key}.") from None
    ids = [known.slug for known in assignment.round.versions]
    if rubric is None and len(ids) > 1:
        raise Refused(f"Say which --rubric: {', '.join(ids)}.")
    save_labels(member, assignment, [LabelChoice(rubric or ids[0], band, note, unclear)])
    return Answer({"id": key, "rubric": rubric or ids[0], "band": band}, "Saved.")
