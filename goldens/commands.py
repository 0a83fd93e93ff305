import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from accounts.arguments import of_a_project
from accounts.models import Project
from goldens import rechecks, stages
from goldens.models import JointRelease, Recheck, Release, Stage
from goldens.overview import metric_history, metrics_of
from goldens.release_folder import archive
from goldens.releases.diff import difference
from goldens.releases.joint import (
    describe_joint_release,
    export_joint_release,
    find_joint_release,
    release_together,
)
from goldens.releases.making import export_release, find_release
from goldens.releases.status import describe_release
from goldsmith.server.worker import running_worker
from goldsmith_core.commands.output import Answer, listing
from goldsmith_core.yaml_definitions import as_yaml
from metrics.judge.arguments import of_a_judge
from metrics.judge.judges import find_judge
from metrics.judge.models import Judge
from metrics.runs import workers


@click.command()
@click.option(
    "--judge",
    "references",
    required=True,
    multiple=True,
    help="J, or J@2 for an earlier version. Repeat it for one test of several judges.",
)
@click.option(
    "--provisional", is_flag=True, help="Accept what was measured of a judge that is not verified."
)
@click.option("--accepted-by", metavar="NAME", help="Who accepts it. By default, the operator.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help=f"By default, {archive.usual_folder('JUDGE')}, or PROJECT in its place for several.",
)
@click.option("--version", type=int, help="Export this earlier release; make no new one.")
@click.option("--reason", default="", help="Needed when the threshold moves.")
@click.option(
    "--application-version", help="The version of your application that gave the goldens' answers."
)
@click.option(
    "--must-pass",
    multiple=True,
    metavar="ID",
    help="A case that fails the test whenever its answer fails. '' for none.",
)
@click.option(
    "--merge-gate",
    multiple=True,
    metavar="ID",
    help="A case whose input is asked at each merge. '' for all.",
)
@click.option("--merge-size", type=int, metavar="N", help="Ask N inputs at each merge. 0 for all.")
@click.option(
    "--baseline",
    type=float,
    help="A fixed pass rate to hold the application to. 0 lets the test find it.",
)
@click.option(
    "--max-age-days", type=int, help="Days until the calibration expires. In the first release, 90."
)
@click.option("--on-judge-error", type=click.Choice(["closed", "open"]), help="At first, closed.")
@of_a_project
def release(
    project: Project,
    references: tuple[str, ...],
    out: Path | None,
    version: int | None,
    reason: str,
    provisional: bool,
    **terms: Any,
) -> Answer:
    """Freeze judges with their goldens, and write the folder for your repository.

    With nothing changed it writes the last release again. Options that you leave out stay as the
    last release had them.
    """
    judges = list({find_judge(project, reference): None for reference in references})
    is_joint = len(judges) > 1
    folder_name = project.slug if is_joint else judges[0].slug
    out = out or Path(archive.usual_folder(folder_name))
    archive.check_folder_is_free(out, folder_name, joint=is_joint)
    if terms["accepted_by"] and not provisional:
        raise click.UsageError("--accepted-by goes with --provisional.")
    asked = {name: value for name, value in terms.items() if value not in (None, ())}
    asked |= {n: list(filter(None, asked[n])) for n in ("must_pass", "merge_gate") if n in asked}
    asked |= {name: None for name in ("baseline", "merge_size") if asked.get(name) == 0}
    made: Release | JointRelease
    if version is None:
        made = release_together(judges, None, reason=reason, provisional=provisional, **asked)
    elif asked or reason or provisional:
        raise click.UsageError("A release never changes, so --version takes no other option.")
    elif is_joint:
        made = find_joint_release(project, version, judges)
    else:
        made = find_release(project, judges[0].slug, version)
    described: Any
    if isinstance(made, JointRelease):
        files, described = export_joint_release(made, None), describe_joint_release(made)
    else:
        files, described = export_release(made, None), describe_release(made)
    archive.write_out(out, files)
    lines = [f"Wrote {made} to {out}. {described['verdict']}"]
    lines += [f"{each['metric']}: {each['verdict']}" for each in described.get("judges", ())]
    if not any(described[key] for key in ("verified", "provisional", "revoked")):
        lines.append("Its test fails until each judge is verified, or released with --provisional.")
    if described["forecast"]:
        lines += [" ".join(described["forecast"]), *described["cautions"]]
        lines.append(f"{out / 'README.md'} says how to run it.")
    return Answer(described, "\n".join(lines))


@click.group()
def metric() -> None:
    """Follow a judge after its release: stages, re-checks and diffs."""


@metric.command("list")
@of_a_project
def list_metrics(project: Project) -> Answer:
    """List each metric's stage and last release."""
    rows = metrics_of(project)
    shown = [{**row, "release": row["release"] and row["release"]["version"]} for row in rows]
    return Answer(rows, listing(shown, "metric", "stage", "release", "drifted"))


@metric.command()
@of_a_judge
def show(judge: Judge) -> Answer:
    """Print a metric's releases, moves and re-checks, and what has gone stale."""
    history = metric_history(judge.project, judge.slug)
    return Answer(history, as_yaml(history).rstrip())


@metric.command()
@click.option("--to", "stage", type=click.Choice(Stage.values), required=True)
@click.option("--reason", required=True)
@click.option("--every-days", type=int, help="Days between re-checks. Until you set it, 7.")
@of_a_judge
def move(judge: Judge, stage: str, reason: str, every_days: int | None) -> Answer:
    """Move a metric to another stage."""
    made = stages.move(judge.project, judge.slug, stage, reason, None, every_days)
    return Answer(stages.describe_move(made), f"{judge.slug} is {stage}.")


@metric.command()
@of_a_judge
def recheck(judge: Judge) -> Answer:
    """Score the last release's tune goldens again now.

    Exits with 1 if the judge has drifted, or if later gold has refuted it.
    """
    started = rechecks.start(judge.project, judge.slug, None)
    with nullcontext() if workers.any_alive() else running_worker():
        while started.state == Recheck.State.RUNNING:
            time.sleep(0.5)
            rechecks.conclude_ended()
            started.refresh_from_db(fields=["state", "finding", "rates"])
    steady = started.state == Recheck.State.STEADY
    # A judge can show no drift on the old goldens, and still be wrong on new answers.
    release = describe_release(started.release)
    text = f"{started.finding} {release['verdict']}" if release["revoked"] else started.finding
    described = {**rechecks.describe_recheck(started), "verified": release["verified"]}
    return Answer(described, text, ok=steady and not release["revoked"])


@metric.command()
@of_a_judge
@click.argument("old", type=int)
@click.argument("new", type=int)
def diff(judge: Judge, old: int, new: int) -> Answer:
    """Say what differs between two releases."""
    one, other = (find_release(judge.project, judge.slug, number) for number in (old, new))
    differs = difference(one, other, None)
    return Answer(differs, differs["summary"])
