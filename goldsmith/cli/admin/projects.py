import click

from accounts.models import Project
from accounts.projects import create_project
from goldsmith.cli.output import Answer, answers, listing


@click.group()
def project() -> None:
    """Create and list projects."""


@project.command()
@click.argument("slug")
@click.option("--name", default="", help="The name that pages show. Default: the slug.")
@click.option(
    "--held-out",
    default=0.5,
    show_default=True,
    help="The share of cases to set aside for checking a judge.",
)
@answers
def create(slug: str, name: str, held_out: float) -> Answer:
    """Create a project."""
    made = create_project(slug, name=name, held_out=held_out)
    return Answer({"slug": made.slug, "held_out": made.held_out}, f"Created {made.slug}.")


@project.command("list")
@answers
def list_projects() -> Answer:
    """List the projects."""
    rows = list(Project.objects.order_by("slug").values("slug", "name", "held_out"))
    return Answer(rows, listing(rows, "slug", "name", "held_out"))
