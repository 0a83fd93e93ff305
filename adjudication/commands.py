from dataclasses import asdict

import click

from accounts.arguments import of_a_project
from accounts.members import find_member
from accounts.models import Project, User
from accounts.projects import find_project
from adjudication import disputes, queue, rulings
from adjudication.models import Cause
from adjudication.settling import WAYS, settled_in_words
from goldsmith_core.commands.output import Answer, Decorator, answers, listing, say, together
from goldsmith_core.errors import Refused
from goldsmith_core.yaml_definitions import as_yaml
from labeling.models.labels import CaseReview
from labeling.rubrics.versions import find_rubric

as_lead = click.option(
    "--as", "email", help="The lead to record as having decided. Default: the operator."
)
with_reason = click.option("--reason", required=True)
of_a_dispute = together(as_lead, of_a_project, click.argument("number", type=int, metavar="ID"))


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


def _find(project: Project, number: int) -> CaseReview:
    if review := disputes.open_to_leads().filter(project=project, pk=number).first():
        return review
    raise Refused(f"{project.slug} has no dispute {number}. `goldsmith dispute list` has the ids.")


def _bands(row: disputes.ShownDispute) -> list[str]:
    return [each["band"] + " (same person)" * each["second_reading"] for each in row["labels"]]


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
    shown = [{**row, "case": row["case_id"], "labels": _bands(row)} for row in rows]
    text = listing(shown, "id", "case", "rubric", "labels", "blocking")
    return Answer({"results": rows, "next": page.next}, text)


@dispute.command()
@of_a_dispute
def show(project: Project, number: int, email: str | None) -> Answer:
    """Print a case with its anonymous labels and its rulings."""
    [row] = disputes.describe(project, [_find(project, number)], _lead(project, email))
    return Answer(row, as_yaml(row).rstrip())


def _add_decision(decision: str, help: str, *options: Decorator) -> None:
    """Add the command for one of `rulings.DECISIONS`."""

    @dispute.command(decision, help=help)
    @together(*options, of_a_dispute)
    def decide(project: Project, number: int, email: str | None, **given: str) -> Answer:
        review = _find(project, number)
        ruling = rulings.decide(review, _lead(project, email), decision, given)
        data = dict(disputes.describe_ruling(review, ruling)) if ruling else {}
        return Answer({"id": number, **data}, rulings.outcome(review, ruling))


_add_decision(
    "rule",
    "Rule on a complete case, with the cause of the disagreement.",
    click.option("--band", default="", help="The final band. Optional with --cause product."),
    click.option("--cause", type=click.Choice(Cause.values, case_sensitive=False), required=True),
    with_reason,
    click.option("--owner", default="", help="Who is to answer a product question."),
)
_add_decision(
    "answer",
    "Answer a product question, with the band that follows.",
    click.option("--band", required=True),
    with_reason,
)
_add_decision("exclude", "Leave a case out of gold.", with_reason)
_add_decision("reopen", "Withdraw the current ruling. Its history stays.", with_reason)
_add_decision("another-label", "Ask for one more blind label.")
