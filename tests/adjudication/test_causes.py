from adjudication import rulings
from adjudication.causes import causes_under, offered_examples
from adjudication.settling import settle_by_majority
from labeling.review.labels import LabelChoice, save_labels
from tests.team import RUBRIC


def ruled(team, cause, *bands, **details):
    review = team.labelled(*bands, **details)
    rulings.rule(review, team.lead.user, band="good", cause=cause, reason=f"Down to the {cause}.")
    return review


def feedback(team, member):
    return team.api(member).get("/api/v1/projects/support/feedback/").json()["results"]


def test_causes_are_counted_by_version_band_pair_and_slice_with_majorities_apart(team):
    ruled(team, "rubric", "weak", "good", slices={"topic": "refund"})
    ruled(team, "rubric", "bad", "good", slices={"topic": "refund"})
    team.labelled("weak", "good", "good")
    settle_by_majority(team.rubric, None)
    team.rubric = team.add_rubric(RUBRIC.replace("Wrong.", "False."))
    ruled(team, "labelling", "weak", "good")
    found = causes_under(team.project, "helpful")

    def counts(table):
        return [(r["name"], r["rubric"], r["labelling"], r["majority"]) for r in found[table]]

    assert counts("by_version") == [("helpful@1", 2, 0, 1), ("helpful@2", 0, 1, 0)]
    assert counts("by_band_pair") == [("weak / good", 1, 1, 1), ("bad / good", 1, 0, 0)]
    assert counts("by_slice") == [("topic: refund", 2, 0, 0)]
    assert "rubric, in 2 of 3" in found["finding"]


def test_a_case_that_the_rubric_left_open_is_offered_until_it_is_an_example(team):
    review = ruled(team, "rubric", "weak", "good")
    ruled(team, "labelling", "weak", "good")
    assert [offer["case"] for offer in offered_examples(team.rubric, None)] == [review.case.key]
    editor = team.pages(team.lead).get(f"/p/support/rubrics/helpful/examples/?dispute={review.pk}")
    assert "Down to the rubric." in editor.text
    with_it = team.add_rubric(f"{RUBRIC}examples: [{{case: {review.case.key}, band: good}}]")
    assert offered_examples(with_it, None) == []


def test_a_slip_is_told_to_the_one_who_slipped_and_only_once_settled(team):
    team.labelled("bad", "best")
    ruled(team, "product", "weak", "good")
    ruled(team, "labelling", "weak", "good")
    told = [feedback(team, member) for member in (team.first, team.second, team.third)]
    assert [[(row["differs"], row["cause"]) for row in rows] for rows in told] == [
        [(True, "labelling")],
        [(False, "")],
        [],
    ]
    assert told[0][0]["reason"] == "Down to the labelling."
    differing = [
        team.pages(m).get("/p/support/feedback/?differing") for m in (team.first, team.second)
    ]
    assert [len(page.context["rows"]) for page in differing] == [1, 0]


def test_reading_feedback_ends_blindness_even_on_a_case_that_it_leaves_out(team):
    review = team.labelled("weak", "good")
    assert feedback(team, team.first) == []
    own = review.case.assignments.get(user=team.first.user)
    save_labels(team.first, own, [LabelChoice("helpful", "good")])
    assert own.labels.order_by("number").last().blind is False
