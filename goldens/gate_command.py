"""This command runs in a team's CI, so it starts no Django and touches no database."""

import json
from pathlib import Path

import click

from goldens.gate import gate as decide


@click.command()
@click.argument("folder", type=click.Path(path_type=Path), metavar="DIR")
@click.option("--allow-unverified", is_flag=True, help="Accept a calibration that is not verified.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
def gate(folder: Path, allow_unverified: bool, as_json: bool) -> None:
    """Fail if a release is edited, too old or unverified, or DeepEval's version differs."""
    result = decide(folder, allow_unverified=allow_unverified)
    contract = result.contract
    if as_json:
        answer = {"ok": not result.problems, "problems": result.problems}
        click.echo(
            json.dumps(answer | {"calibration": contract["calibration"] if contract else None})
        )
    else:
        if contract:
            name = "{metric_id}, release {dataset_version}".format_map(contract)
            click.echo(f"{name}. {contract['calibration']['verdict']}")
        click.echo("The gate fails." if result.problems else "The gate passes.")
    for problem in result.problems:
        click.echo(problem, err=True)
    if result.problems:
        raise click.exceptions.Exit(1)
