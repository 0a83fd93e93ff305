import click

from goldsmith.invariants import find_problems
from goldsmith_core.commands.output import Answer, answers


@click.command()
@answers
def verify() -> Answer:
    """Check that the stored data is consistent. People can go on working meanwhile."""
    problems = find_problems()
    text = "\n".join(problems) or "Every invariant holds."
    return Answer({"ok": not problems, "problems": problems}, text, ok=not problems)
