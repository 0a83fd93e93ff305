import click

from accounts.projects import find_project
from goldsmith.cli.output import Answer, answers, open_file, say
from goldsmith_core.yaml_definitions import MOST_BYTES
from labeling.rubrics.changes import consequence
from labeling.rubrics.versions import add_rubric, describe_rubric, find_rubric, read_rubric


@click.group()
def rubric() -> None:
    """Add and show rubrics."""


@rubric.command()
@click.argument("project")
@click.argument("file", type=click.Path())
@click.option("--wording-only", is_flag=True, help="Carry the last version's labels over.")
@click.option("--dry-run", is_flag=True, help="Check it and say what it would need; save nothing.")
@answers
def add(project: str, file: str, wording_only: bool, dry_run: bool) -> Answer:
    """Add a rubric from a YAML file, or a new version of it."""
    found = find_project(project)
    with open_file(file) as stream:
        spec = read_rubric(stream.read(MOST_BYTES + 1), file)
    effect = consequence(found, spec, wording_only=wording_only)
    if dry_run:
        return Answer({"id": spec.id, "version": None, "consequence": effect}, effect)
    say(effect)
    added = add_rubric(found, spec, wording_only=wording_only)
    return Answer({"id": added.slug, "version": added.version}, f"Saved as {added}.")


@rubric.command()
@click.argument("project")
@click.argument("reference", metavar="RUBRIC")
@answers
def show(project: str, reference: str) -> Answer:
    """Print a rubric as YAML."""
    found = find_rubric(find_project(project), reference)
    return Answer(describe_rubric(found), found.spec.as_yaml().rstrip())
