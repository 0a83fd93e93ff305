import click

from accounts.arguments import of_a_project
from accounts.models import Project
from accounts.projects import create_project
from goldsmith.erasure.projects import delete_project
from goldsmith_core.commands.output import Answer, answers, listing


@click.group()
def project() -> None:
    """Create, list and delete projects."""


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


@project.command()
@click.option("--confirm", metavar="NAME", help="The project's name. Without it, you are asked.")
@of_a_project
def delete(project: Project, confirm: str | None) -> Answer:
    """Delete a project and everything in it. This cannot be undone."""
    if confirm is None:
        confirm = click.prompt(f"To delete {project.slug} for good, type its name", err=True)
    return Answer({"deleted": project.slug}, delete_project(project, confirm or ""))
