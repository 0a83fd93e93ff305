import click

from accounts.projects import find_project
from goldsmith.cli.output import Answer, answers
from goldsmith.erasure.cases import erase_case
from goldsmith.erasure.people import erase_person

with_reason = click.option(
    "--reason", required=True, help="Why. The reason stays in the audit trail."
)


@click.group()
def erase() -> None:
    """Erase a case's content or a person's identity, for good."""


@erase.command()
@click.argument("project")
@click.argument("key", metavar="ID")
@with_reason
@answers
def case(project: str, key: str, reason: str) -> Answer:
    """Erase what a case says. Its bands and scores stay."""
    erase_case(find_project(project), key, reason, None)
    return Answer({"erased": key}, f"The content of {key} is erased.")


@erase.command()
@click.argument("project")
@click.argument("name")
@with_reason
@answers
def person(project: str, name: str, reason: str) -> Answer:
    """Erase an address, or an imported reviewer's name. What they did stays."""
    alias = erase_person(find_project(project), name, reason, None)
    return Answer({"now": alias}, f"They are now {alias}.")
