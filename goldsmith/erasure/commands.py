import click

from accounts.arguments import of_a_project
from accounts.models import Project
from goldsmith.erasure import BACKUPS
from goldsmith.erasure.cases import erase_case
from goldsmith.erasure.people import erase_person
from goldsmith_core.commands.output import Answer

with_reason = click.option(
    "--reason", required=True, help="Why. The reason stays in the audit trail."
)


@click.group()
def erase() -> None:
    """Erase a case's content or a person's identity, for good."""


@erase.command()
@with_reason
@of_a_project
@click.argument("key", metavar="ID")
def case(project: Project, key: str, reason: str) -> Answer:
    """Erase what a case says. Its bands and scores stay."""
    return Answer({"erased": key}, f"{erase_case(project, key, reason, None)} {BACKUPS}")


@erase.command()
@with_reason
@of_a_project
@click.argument("name")
def person(project: Project, name: str, reason: str) -> Answer:
    """Erase an address, or an imported reviewer's name. What they did stays."""
    alias = erase_person(project, name, reason, None)
    return Answer({"now": alias}, f"They are now {alias}. {BACKUPS}")
