"""`goldsmith status`: where a project stands, and what to do next."""

import click

from accounts.arguments import of_a_project
from accounts.models import Project
from goldsmith.status.next_step import NextStep
from goldsmith.status.project_steps import project_steps
from goldsmith_core.commands.output import Answer, paragraphs, table


@click.command()
@of_a_project
def status(project: Project) -> Answer:
    """Say where a project stands, and what to do next."""
    found = project_steps(project, None, read_gold=True)
    steps = table(["Step", "State"], ([step["name"], step["state"]] for step in found["steps"]))
    alarms = (alarm["why"] for alarm in found["alarms"])
    return Answer(found, paragraphs(*alarms, steps, next_in_words(found["next"])))


def next_in_words(step: NextStep) -> str:
    return f"Next: {step['why']}\n  {step['command']}" if step["action"] else step["why"]
