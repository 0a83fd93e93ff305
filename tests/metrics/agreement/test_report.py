import pytest

from adjudication import rulings
from adjudication.settling import settle_by_majority
from labeling.review.exposure import expose
from labeling.review.labels import LabelChoice, save_labels
from metrics.report.reviewers.agreement import agreement_report
from metrics.stats.figures import plain
from tests.metrics.calibration.scored import label
from tests.team import RUBRIC

REWRITTEN = RUBRIC.replace("Wrong.", "Plainly wrong.")


def imported(team, *rows, rubric=None):
    cases = team.add_cases(len(rows))
    label(team, dict(zip(cases, rows, strict=True)), rubric)
    return cases


def test_with_no_labels_every_figure_says_why(team):
    report = plain(agreement_report(team.rubric))
    assert (report["cases"], report["disputes_open"], report["judge"]) == (0, 0, None)
    assert report["humans"]["alpha_ordinal"] == {
        "value": None,
        "why": "No case has two labels yet.",
    }


def test_bands_and_verdict_are_measured_apart_and_only_blocking_disputes_count(team):
    imported(team, ["good", "best"], ["bad", "bad"], ["bad", "good"], ["best", "best"])
    report = plain(agreement_report(team.rubric))
    assert report["humans"]["percent"]["value"] == 0.5
    assert report["humans"]["verdict"]["percent"]["value"] == 0.75
    assert (report["cases"], report["disputes_open"]) == (4, 1)


def test_a_label_on_an_incomplete_case_changes_nothing(team):
    imported(team, ["good", "best"], ["bad", "bad"])
    before = plain(agreement_report(team.rubric))
    team.labelled("bad")
    assert plain(agreement_report(team.rubric)) == before


def test_neither_a_ruling_nor_an_exposed_amendment_raises_agreement(team):
    case = team.add_case()
    team.open_round()
    team.label(team.first, "good")
    assignment = team.label(team.second, "bad")
    rulings.rule(team.review(case), None, band="good", cause="labelling", reason="A slip.")
    expose(team.second.user, team.rubric, [case.pk])
    save_labels(team.second, assignment, [LabelChoice("helpful", "good")])
    report = plain(agreement_report(team.rubric))
    assert (report["humans"]["percent"]["value"], report["disclosed"]["not_blind"]) == (0, 1)


def test_imported_majority_and_excluded_are_disclosed(team):
    cases = imported(team, ["bad", "bad", "good"], ["good", "good"])
    settle_by_majority(team.rubric, None)
    rulings.exclude(team.review(cases[1]), None, reason="Off topic.")
    assert plain(agreement_report(team.rubric))["notes"] == [
        "5 labels came from an import, so blindness is unknown.",
        "1 case got gold by majority, with no lead's ruling.",
        "1 case got no verdict, being excluded by a lead.",
    ]


def test_carried_over_and_seen_before_labels_are_disclosed(team):
    team.labelled("good", "good")
    reworded = team.add_rubric(REWRITTEN, wording_only=True)
    assert plain(agreement_report(reworded))["disclosed"]["carried_over"] == 2
    third = team.add_rubric(RUBRIC.replace("Wrong.", "Untrue."))
    team.open_round(third)
    team.label(team.first, "good")
    team.label(team.third, "good")
    assert plain(agreement_report(third))["disclosed"]["seen_before"] == 1


def test_high_agreement_with_a_low_kappa_is_explained(team):
    imported(team, *[["good", "good"]] * 18, ["good", "bad"], ["bad", "good"])
    assert (
        "because 95% of labels say acceptable"
        in plain(agreement_report(team.rubric))["humans"]["paradox"]
    )


def test_leniency_pairs_and_confused_bands(team):
    imported(team, *[["weak", "weak", "good"]] * 30, ["bad", "weak"])
    humans = plain(agreement_report(team.rubric))["humans"]
    assert humans["reviewers"][2]["leniency"]["value"] == 1
    assert humans["reviewers"][0]["leniency"]["high"] < 0
    assert [(pair["reviewers"], pair["cases"]) for pair in humans["pairs"]] == [
        (["r0", "r1"], 31),
        (["r0", "r2"], 30),
        (["r1", "r2"], 30),
    ]
    assert humans["confused_bands"][0] == {
        "bands": ["weak", "good"],
        "pairs": 60,
        "crosses_pass_line": True,
    }


AT_ODDS = [["bad", "best"], ["best", "bad"], ["bad", "bad"], ["best", "best"]] * 8
AS_ONE = [["bad", "bad"], ["best", "best"]] * 16


@pytest.mark.parametrize(
    ("before", "after", "finding"),
    [
        (AT_ODDS, AS_ONE, "Version 2 helped"),
        (AS_ONE, AT_ODDS, "Version 2 made agreement worse"),
        (AT_ODDS, AT_ODDS, "Version 2 has made no difference"),
    ],
)
def test_the_report_says_whether_a_new_version_helped(team, before, after, finding):
    cases = imported(team, *before, ["bad", "good"])
    assert plain(agreement_report(team.rubric))["version_change"] is None
    second = team.add_rubric(REWRITTEN)
    assert "cannot be compared" in plain(agreement_report(second))["version_change"]["finding"]
    label(team, dict(zip(cases, after, strict=False)), second)
    change = plain(agreement_report(second))["version_change"]
    assert change["finding"].startswith(finding)
    assert change["finding"].endswith("on the same 32 cases.")
    assert change["alpha_ordinal"]["before"]["n"] == 32
