import click

from accounts.arguments import of_a_project
from accounts.models import Project
from goldsmith_core.commands.output import Answer, paragraphs, say
from goldsmith_core.plurals import counted
from metrics.calibration import calibrations
from metrics.calibration.held_out import seal
from metrics.calibration.held_out.checks import known_check
from metrics.calibration.held_out.outlook import obstacle, outlook
from metrics.calibration.limits import limits_for, save_limits
from metrics.calibration.models import Calibration
from metrics.calibration.scored_gold import ScoredGoldSet, scored_gold_of
from metrics.judge.arguments import of_a_judge
from metrics.judge.models import Judge
from metrics.report.calibration_report import calibration_report
from metrics.report.commands.figures import confusion_table, errors_table
from metrics.report.errors import missed_in_later_gold
from metrics.report.result import JudgeResult
from metrics.stats import phrases
from metrics.stats.figures import plain

THRESHOLD_FROM = {
    "hand": "set by hand",
    "check": "chosen by the check",
    "tune": "chosen on tune",
    "rubric": "the rubric's pass line",
}


@click.command()
@click.option(
    "--false-pass-cost",
    type=float,
    help="How many false fails one false pass is worth.  [default: 5]",
)
@click.option(
    "--max-false-pass",
    type=float,
    help="The highest share of bad answers that may pass.  [default: 0.1]",
)
@click.option(
    "--max-false-fail",
    type=float,
    help="The highest share of good answers that may fail.  [default: 0.3]",
)
@click.option(
    "--save-limits",
    "keep",
    is_flag=True,
    help="Save the cost and both limits as the team's defaults.",
)
@click.option("--threshold", type=float, help="Use this threshold instead of choosing one.")
@click.option(
    "--check",
    is_flag=True,
    help="Check on the held-out cases. Each check makes the next one stricter.",
)
@click.option("--show", is_flag=True, help="Show the current calibration, and change nothing.")
@of_a_judge
def calibrate(
    judge: Judge,
    threshold: float | None,
    check: bool,
    keep: bool,
    show: bool,
    **given: float | None,
) -> Answer:
    """Choose and save a threshold: on the tune split, or with --check on the held-out cases.

    Limits that the team has saved, here or in the browser, replace the defaults.
    """
    if show and (check or keep or any(v is not None for v in (threshold, *given.values()))):
        raise click.UsageError("--show changes nothing, so it goes with --judge alone.")
    scored_gold = scored_gold_of(judge)
    if show:
        return _answer(calibrations.require_calibration(judge), scored_gold)
    limits = limits_for(judge.rubric, **given)
    if keep:
        save_limits(judge.rubric, limits, None)
    made = calibrations.calibrate(scored_gold, limits, None, threshold=threshold)
    if check:
        if not (obstacle(scored_gold) or known_check(scored_gold, threshold, limits)):
            say(outlook(scored_gold, limits, threshold).forecast)
        made = calibrations.calibrate(scored_gold, limits, None, threshold=threshold, check=True)
    return _answer(made, scored_gold)


def _answer(calibration: Calibration, scored_gold: ScoredGoldSet) -> Answer:
    report = plain(calibration_report(calibration, scored_gold))
    missed = (
        missed_in_later_gold(calibration, scored_gold, None) if report["state"] == "refuted" else []
    )
    tune = f"Tune, at {report['threshold']:g}"
    splits = {tune: report["tune"]} if scored_gold.has_scores or not report["check"] else {}
    if check := report["check"]:
        splits[f"Held out, at {check['threshold']:g}"] = report["held_out"]
    how = THRESHOLD_FROM[report["threshold_from"]]
    forecast = report["outlook"] and report["outlook"]["forecast"]
    text = paragraphs(
        f"{report['judge']} at threshold {report['threshold']:g}, {how}.",
        report["why"],
        report["passed_answers"],
        errors_table(missed),
        confusion_table(splits),
        *phrases.group_sums(report["held_out"] or report["tune"]),
        forecast and f"{forecast} To spend it, calibrate in the same way with --check.",
        JudgeResult(scored_gold).not_counted,
        *report["notes"],
    )
    return Answer(report | {"missed": missed}, text)


@click.command()
@click.option("--yes", is_flag=True, help="Unseal. Without --yes, the command only warns.")
@of_a_project
def unseal(project: Project, yes: bool) -> Answer:
    """Move the held-out cases into tune for good, so that their errors can be read."""
    moved = seal.unseal(project, None, confirmed=yes)
    return Answer({"unsealed": moved}, f"Moved {counted(moved, 'case')} into tune.")
