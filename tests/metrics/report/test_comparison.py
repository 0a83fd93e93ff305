import pytest

from goldsmith_core.errors import Refused
from metrics.calibration.scored_gold import threshold_rows
from metrics.report.reviewers.agreement import agreement_report, scored_gold_under
from metrics.stats.confusion import confusion
from metrics.stats.figures import plain
from tests.judging import judge_with
from tests.metrics.calibration.scored import label, scored, scored_gold, sound
from tests.metrics.stats.samples import judged, random_judged
from tests.team import RUBRIC


def against(team, **options):
    return plain(agreement_report(team.rubric, scored_gold(team), **options))["judge"]


def test_the_judges_figures_cover_tune_alone_and_say_what_they_leave_out(team):
    scored(team, good=[0.9, 0.8, None], bad=[0.1, 0.2])
    scored(team, good=[0.0] * 3, split="held-out")
    scored(team, good=[0.0] * 3, split="monitor")
    judge_with(team, {team.labelled("good", "bad").case: 0.0})
    report = plain(agreement_report(team.rubric, scored_gold(team)))
    judge = report["judge"]
    assert (judge["auc"]["value"], judge["spearman"]["n"], judge["unscored"]) == (1, 4, 1)
    assert judge["withheld"] == {"sealed": 3, "awaiting_verdict": 1}
    assert "1 on which the judge gave no usable score" in judge["finding"]


def test_correlations_are_against_the_mean_band_not_gold(team):
    cases = team.add_cases(3)
    label(team, dict(zip(cases, [["bad", "bad"], ["bad", "weak"], ["weak", "weak"]], strict=True)))
    judge_with(team, dict(zip(cases, [0.1, 0.2, 0.3], strict=True)))
    judge = against(team)
    assert judge["pearson"]["value"] == pytest.approx(1)
    assert judge["band_confusion"]["counts"][:2] == [[1, 0, 0, 0], [0, 1, 0, 0]]
    assert judge["band_confusion"]["without_band"] == 1


@pytest.mark.parametrize(
    ("good", "bad", "strength"),
    [
        ([0.9] * 40, [0.1] * 40, "promising"),
        ([0.9] * 12, [0.1] * 12, "unproven"),
        ([0.9] * 5, [0.1] * 5, "unknown"),
        ([0.9] * 10, [0.9] * 3 + [0.1] * 7, "unproven"),
        ([0.9] * 20, [0.9] * 8 + [0.1] * 12, "weak"),
        ([0.7] * 10, [0.7] * 10, "weak"),
        ([0.9] * 10, [], "unknown"),
        ([None], [None], "unknown"),
    ],
)
def test_the_report_says_how_strong_the_judge_is(team, good, bad, strength):
    scored(team, good=good, bad=bad)
    judge = against(team)
    assert judge["strength"] == strength
    assert judge["assessment"].startswith("This judge is not usable") == (strength == "weak")


def test_high_agreement_that_hides_false_passes_is_called_out(team):
    scored(team, good=[0.9] * 45, bad=[0.9] * 4 + [0.1])
    assert (
        "on 46 of 50, but a judge that passed everything would agree on 45"
        in against(team)["flattery"]
    )


def test_a_judge_is_not_compared_with_labels_under_another_version(team):
    sound(team, 1)
    later = team.add_rubric(RUBRIC.replace("Wrong.", "Plainly wrong."))
    with pytest.raises(Refused, match="uses helpful@1"):
        scored_gold_under(later, scored_gold(team).judge)


@pytest.mark.parametrize(
    "cases", [random_judged(1), judged([n / 299 for n in range(300)], [n % 3 for n in range(300)])]
)
def test_each_row_of_the_table_is_that_thresholds_confusion_matrix(cases):
    rows = threshold_rows(cases)
    assert 5 < len(rows) <= 101
    for row in rows[::7]:
        counts = confusion(cases, row["threshold"])
        for name in ("true_pass", "false_pass", "true_fail", "false_fail"):
            assert row[name] == getattr(counts, name)
        for name in ("false_pass_rate", "false_fail_rate"):
            assert vars(row[name]) == pytest.approx(vars(getattr(counts, name)))
