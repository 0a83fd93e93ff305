import click

from accounts.arguments import of_a_project
from accounts.models import Project
from goldsmith_core.commands.output import Answer, definition_in, say
from labeling.rubrics.changes import consequence
from labeling.rubrics.versions import add_rubric, describe_rubric, find_rubric, read_rubric


@click.group()
def rubric() -> None:
    """Add and show rubrics."""


@rubric.command()
@click.option("--wording-only", is_flag=True, help="Carry the last version's labels over.")
@click.option("--dry-run", is_flag=True, help="Check it and say what it would need; save nothing.")
@of_a_project
@click.argument("file", type=click.Path())
def add(project: Project, file: str, wording_only: bool, dry_run: bool) -> Answer:
    """Add a rubric from a YAML file, or a new version of it.

    A small one, which grades each answer as pass or fail:

    \b
      id: helpful
      name: Helpful replies
      construct: Does the reply settle the customer's question?
      fields: [input, actual_output]

    `construct` is the question that reviewers and judge answer. For grades of your own, add
    bands that cover the scores from 0 to 10, and the lowest score that is acceptable:

    \b
      acceptable_from: 6
      bands:
        - {name: bad, scores: [0, 5], description: Leaves the question open.}
        - {name: good, scores: [6, 10], description: Settles it.}
    """
    spec = read_rubric(definition_in(file), file)
    effect = consequence(project, spec, wording_only=wording_only)
    if dry_run:
        return Answer({"id": spec.id, "version": None, "consequence": effect}, effect)
    say(effect)
    added = add_rubric(project, spec, wording_only=wording_only)
    return Answer({"id": added.slug, "version": added.version}, f"Saved as {added}.")


@rubric.command()
@of_a_project
@click.argument("reference", metavar="RUBRIC")
def show(project: Project, reference: str) -> Answer:
    """Print a rubric as YAML."""
    found = find_rubric(project, reference)
    return Answer(describe_rubric(found), found.spec.as_yaml().rstrip())
