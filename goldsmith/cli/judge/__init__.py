import click

from goldsmith.cli.judge import doubting, running, writing


@click.group(commands=[*writing.COMMANDS, *running.COMMANDS, *doubting.COMMANDS])
def judge() -> None:
    """Write judges, run them, and find where they are unreliable."""
