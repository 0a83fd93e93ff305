from exchange.exporting.scores import score_export
from labeling.models.labels import Exposure
from tests.judging import judge_with


def test_an_export_has_each_open_decision_and_says_what_it_withheld(team):
    scored, failed, sealed = team.add_case(), team.add_case(), team.add_case(split="held-out")
    disputed = team.labelled("good", "bad").case
    judge_with(team, {scored: (0.8, "Fine."), failed: None, sealed: 0.3, disputed: 0.4})
    export = score_export(judge_with(team, {scored: 0.7}, repeat=2), team.lead.user)
    rows = [[row[name] for name in export.columns] for row in export.rows]
    assert [row[:4] for row in rows] == [
        ["c1", 0.8, 1, "Fine."],
        ["c2", None, 1, ""],
        ["c1", 0.7, 2, ""],
    ]
    assert "1 case that is held out and sealed, and 1 case that is in a round" in export.withheld
    assert set(Exposure.objects.values_list("case", flat=True)) == {scored.pk, failed.pk}
