import click

from goldsmith.server.worker import USUAL_CALLS, keep_beat, work
from goldsmith_core.database import prepare_database


@click.command()
@click.option(
    "--calls",
    default=USUAL_CALLS,
    show_default=True,
    type=click.IntRange(1, 400),
    help="The most calls that this worker has in flight for one run.",
)
@click.option("--embedded", is_flag=True, hidden=True)
def worker(calls: int, embedded: bool) -> None:
    """Run a Celery worker until Ctrl-C. Run one `goldsmith beat` beside any number of these."""
    prepare_database()
    work(calls, embedded=embedded)


@click.command()
def beat() -> None:
    """Run the scheduler until Ctrl-C. Every few seconds it restarts interrupted work."""
    keep_beat()
