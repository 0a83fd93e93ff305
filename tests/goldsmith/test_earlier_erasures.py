"""An upgrade removes the text that an erasure by Goldsmith 0.1 left, or an import brought back."""

from django.utils import timezone

from adjudication import rulings
from adjudication.models import Ruling
from labeling.models.cases import Case
from metrics.runs.models import Score
from tests.judging import judge_with
from tests.migrating import run_again
from tests.team import RUBRIC


def test_the_upgrade_erases_what_was_left_and_nothing_else(team):
    cases = team.add_cases(2)
    team.open_round()
    for member in (team.first, team.second) * 2:
        team.label(member, "good", note="A note.")
    for case in cases:
        rulings.rule(team.review(case), None, band="bad", cause="rubric", reason="A reason.")
    judge_with(team, dict.fromkeys(cases, (0.5, "A reason.")))
    examples = "examples: [{case: c1, band: bad, why: One}, {case: c2, band: bad, why: Two}]"
    rubric = team.add_rubric(RUBRIC + examples)
    Case.objects.filter(key="c1").update(content={}, erased_at=timezone.now())

    run_again("goldens", "0003_text_of_erased_cases", "erase_what_was_left")

    stored = team.project.rubrics.get(pk=rubric.pk).spec.examples
    assert [(each.band, each.why) for each in stored] == [("bad", "[erased]"), ("bad", "Two")]
    notes = [set(team.review(case).labels.values_list("note", flat=True)) for case in cases]
    assert notes == [{"[erased]"}, {"A note."}]
    reasons = Ruling.objects.order_by("review__case").values_list("reason", flat=True)
    assert list(reasons) == ["[erased]", "A reason."]
    assert [score.reason for score in Score.objects.order_by("case")] == ["", "A reason."]
