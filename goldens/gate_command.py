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
    """Fail if a release is edited, too old or for another DeepEval.

    It also fails unless each judge is verified or provisional.
    """
    result = decide(folder, allow_unverified=allow_unverified)
    contract = result.contract
    if as_json:
        answer: dict[str, object] = {"ok": not result.problems, "problems": result.problems}
        if result.judges:
            answer["judges"] = {name: own["calibration"] for name, own in result.judges.items()}
        click.echo(
            json.dumps(answer | {"calibration": contract["calibration"] if contract else None})
        )
    else:
        if contract:
            name = "{metric_id}, release {dataset_version}".format_map(contract)
            click.echo(f"{name}. {contract['calibration']['verdict']}")
        for name, own in result.judges.items():
            click.echo(f"{name}: {own['calibration']['verdict']}")
        click.echo("The gate fails." if result.problems else "The gate passes.")
    for problem in result.problems:
        click.echo(problem, err=True)
    if result.problems:
        raise click.exceptions.Exit(1)
