"""Cases with gold and scores, put in through the product's own imports."""

import io

from exchange.importing.labels import import_labels
from exchange.tables.source import Source
from metrics.calibration.calibrations import calibrate, current_calibration
from metrics.calibration.limits import limits_for
from metrics.calibration.scored_gold import scored_gold_of
from metrics.judge.judges import find_judge
from metrics.report.calibration_report import calibration_report
from metrics.stats.figures import plain
from tests.judging import judge_with


def label(team, bands, rubric=None):
    """Import labels. `bands` maps a Case to the bands of the reviewers r0, r1 and so on."""
    rows = [f"{c.key},r{n},{band}" for c, each in bands.items() for n, band in enumerate(each)]
    text = "\n".join(["case,reviewer,label", *rows])
    import_labels(rubric or team.rubric, Source(io.BytesIO(text.encode()), "labels.csv"))


def scored(team, *, good=(), bad=(), **details):
    """New cases with unanimous gold, one for each score of the judge `recorded`."""
    cases = team.add_cases(len(good) + len(bad), **details)
    label(team, {c: ["good" if n < len(good) else "bad"] * 2 for n, c in enumerate(cases)})
    judge_with(team, dict(zip(cases, [*good, *bad], strict=True)))
    return cases


def sound(team, held_out=40):
    """A judge without an error. 36 unacceptable held-out cases are the fewest that verify it."""
    tune = scored(team, good=[0.9] * 20, bad=[0.1] * 20)
    return tune, scored(team, good=[0.9] * held_out, bad=[0.1] * held_out, split="held-out")


def scored_gold(team, judge="recorded"):
    return scored_gold_of(find_judge(team.project, judge), whole=list(team.project.batches.all()))


def calibrated(team, judge="recorded", *, threshold=None, check=False, **limits):
    now = scored_gold_of(find_judge(team.project, judge))
    made = calibrate(now, limits_for(team.rubric, **limits), None, threshold=threshold, check=check)
    return plain(calibration_report(made, now))


def current_report(team, judge="recorded"):
    """The report on the current calibration, without calibrating again."""
    now = scored_gold_of(find_judge(team.project, judge))
    return plain(calibration_report(current_calibration(now.judge), now))
