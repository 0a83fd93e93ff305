from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import click

from accounts.members import find_member
from accounts.models import Project, User
from accounts.projects import find_project
from adjudication import disputes, queue, rulings
from adjudication.models import Cause
from adjudication.settling import WAYS, settled_in_words
from goldsmith.cli.arguments import of_a_project
from goldsmith.cli.output import Answer, answers, as_yaml, listing, say
from goldsmith_core.errors import Refused
from labeling.models.labels import CaseReview
from labeling.rubrics.versions import find_rubric

as_lead = click.option(
    "--as", "email", help="The lead to record as having decided. Default: the operator."
)
with_reason = click.option("--reason", required=True)


def names_a_dispute(command: Callable[..., None]) -> Callable[..., None]:
    return click.argument("project")(click.argument("number", type=int, metavar="ID")(command))


@click.command()
@click.argument("project")
@click.option("--rubric", "reference", required=True)
@click.option("--majority", is_flag=True, help="Give each blocking dispute its majority's verdict.")
@click.option("--single", is_flag=True, help="A lone imported label becomes gold.")
@answers
def settle(project: str, reference: str, majority: bool, single: bool) -> Answer:
    """Give cases gold in bulk, by a majority or by one person's label, recorded as such."""
    if majority == single:
        raise click.UsageError("Give either --majority or --single.")
    how = "single" if single else "majority"
    done = WAYS[how](find_rubric(find_project(project), reference), None)
    return Answer(asdict(done), settled_in_words(done, how))


@click.group()
def dispute() -> None:
    """List disputes and rule on them."""


def _lead(project: Project, email: str | None) -> User | None:
    member = find_member(project, email) if email else None
    if member and not member.is_lead:
        raise Refused(f"{email} is not a lead of {project.slug}.")
    return member.user if member else None


def _find(project: str, number: int, email: str | None) -> tuple[CaseReview, User | None]:
    found = find_project(project)
    review = disputes.open_to_leads().filter(project=found, pk=number).first()
    if review is None:
        raise Refused(f"{project} has no dispute {number}. `goldsmith dispute list` has the ids.")
    return review, _lead(found, email)


@dispute.command("list")
@click.option("--show", type=click.Choice(list(queue.LISTS)), default="open", show_default=True)
@click.option("--cursor", default="", help="Where the last page ended.")
@as_lead
@of_a_project
def list_disputes(project: Project, show: str, cursor: str, email: str | None) -> Answer:
    """List disputes, the blocking ones first."""
    page = queue.read_page(project, show, cursor=cursor)
    rows = disputes.describe(project, page.reviews, _lead(project, email))
    if page.next:
        say(f"There are more: --cursor {page.next}")
    shown = [
        {**row, "case": row["case_id"], "labels": [label["band"] for label in row["labels"]]}
        for row in rows
    ]
    text = listing(shown, "id", "case", "rubric", "labels", "blocking")
    return Answer({"results": rows, "next": page.next}, text)


@dispute.command()
@names_a_dispute
@as_lead
@answers
def show(project: str, number: int, email: str | None) -> Answer:
    """Print a case with its anonymous labels and its rulings."""
    review, lead = _find(project, number, email)
    [row] = disputes.describe(review.project, [review], lead)
    return Answer(row, as_yaml(row))


def _decide(decision: str, project: str, number: int, email: str | None, **fields: str) -> Answer:
    review, lead = _find(project, number, email)
    ruling = rulings.decide(review, lead, decision, fields)
    data = dict(disputes.describe_ruling(review, ruling)) if ruling else {}
    return Answer({"id": number, **data}, rulings.outcome(review, ruling))


@dispute.command()
@names_a_dispute
@click.option("--band", default="", help="The final band. Optional with --cause product.")
@click.option("--cause", type=click.Choice(Cause.values, case_sensitive=False), required=True)
@with_reason
@click.option("--owner", default="", help="Who is to answer a product question.")
@as_lead
@answers
def rule(**given: Any) -> Answer:
    """Rule on a complete case, with the cause of the disagreement."""
    return _decide("rule", **given)


@dispute.command()
@names_a_dispute
@click.option("--band", required=True)
@with_reason
@as_lead
@answers
def answer(**given: Any) -> Answer:
    """Answer a product question, with the band that follows."""
    return _decide("answer", **given)


@dispute.command()
@names_a_dispute
@with_reason
@as_lead
@answers
def exclude(**given: Any) -> Answer:
    """Leave a case out of gold."""
    return _decide("exclude", **given)


@dispute.command()
@names_a_dispute
@with_reason
@as_lead
@answers
def reopen(**given: Any) -> Answer:
    """Withdraw the current ruling. Its history stays."""
    return _decide("reopen", **given)


@dispute.command()
@names_a_dispute
@as_lead
@answers
def another_label(**given: Any) -> Answer:
    """Ask for one more blind label."""
    return _decide("another-label", **given)
