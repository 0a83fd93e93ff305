import pytest
from playwright.sync_api import expect

from labeling.models.labels import Label
from labeling.models.rounds import Report
from tests.browser.visitor import PHONE
from tests.team import RUBRIC

PASSWORD = "seven quiet lanterns"
RICH = {
    "input": "איפה ההחזר שלי? הזמנה 1234",
    "actual_output": "**Sent.** ![x](http://127.0.0.1:9/x.png) <img src=x onerror=alert(1)>\n\n"
    + "| a | b |\n|---|---|\n| 1 | 2 |\n\n```python\nx = 1\n```\n\n"
    + "long" * 300,
    "retrieval_context": ["Refunds take five days.", '{"days": 5}'],
    "tools_called": [{"name": "refund", "input_parameters": {"order": 1234}, "output": "ok"}],
}


def said():
    return list(Label.objects.order_by("id").values_list("band", "note", "unclear"))


@pytest.fixture
def desk(team, at):
    team.add_cases(3)
    team.open_round()
    return at(team.first, "desk/")


def test_a_case_is_labelled_amended_and_deferred_by_keyboard_alone(desk):
    desk.press("Enter")
    desk.sees("Choose a grade first")
    desk.press("3", "c", "w")
    desk.page.keyboard.type("1 detail due")
    desk.press("Control+Enter")
    desk.sees("Saved: good")
    desk.sees("1 done · 2 left")
    second = desk.page.url
    desk.press("u")
    expect(desk.page.get_by_label("Why")).to_have_value("1 detail due")
    desk.press("2", "Enter")
    desk.sees("Amended: weak")
    assert desk.page.url == second
    desk.press("d", "4", "Enter")
    assert desk.page.url == second
    desk.press("1", "Enter")
    desk.sees("No case is left for you")
    assert said() == [
        (2, "1 detail due", True),
        (1, "1 detail due", True),
        (3, "", False),
        (0, "", False),
    ]
    desk.press("?")
    expect(desk.page.get_by_role("dialog")).to_contain_text("Defer")


def test_a_draft_survives_a_reload_and_an_expired_sign_in(team, desk):
    desk.press("3")
    desk.page.get_by_label("Why").fill("Half a thought")
    desk.page.reload()
    expect(desk.page.get_by_label("Why")).to_have_value("Half a thought")
    team.first.user.set_password(PASSWORD)  # which ends the session
    team.first.user.save()
    desk.press("Enter")
    desk.sees("your sign-in has expired")
    desk.click("Sign in", "link")
    desk.fill(username=team.first.user.email, password=PASSWORD)
    desk.click("Sign in")
    desk.press("Enter")
    desk.sees("Saved: good")
    assert said() == [(2, "Half a thought", False)]
    assert "Half a thought" not in desk.page.evaluate("JSON.stringify(localStorage)")


def test_a_save_that_fails_keeps_the_work_on_screen(desk):
    desk.press("3")
    desk.page.get_by_label("Why").fill("Kept")
    desk.page.context.set_offline(True)
    desk.press("Control+Enter")
    desk.sees("Your work is still here")
    assert said() == []
    desk.page.context.set_offline(False)
    desk.press("Control+Enter")
    desk.sees("Saved: good")
    assert said() == [(2, "Kept", False)]


def test_a_case_can_be_handed_back_or_reported(desk):
    desk.click("label this")
    desk.click("Hand back")
    desk.sees("Handed back")
    desk.click("label this")
    desk.fill(problem="The reply is cut off.")
    desk.click("Report")
    desk.sees("Reported to the leads")
    assert (said(), Report.objects.get().problem) == ([], "The reply is cut off.")


def test_digits_go_through_several_rubrics_in_turn(team, at):
    team.add_case()
    team.open_round(team.rubric, team.add_rubric(RUBRIC.replace("id: helpful", "id: safe")))
    desk = at(team.first, "desk/")
    desk.press("1", "4", "[", "2", "Enter")
    desk.sees("Saved: weak, best")


def test_a_note_and_a_mark_go_to_the_rubric_whose_band_was_just_chosen(team, at):
    team.add_case()
    team.open_round(team.rubric, team.add_rubric(RUBRIC.replace("id: helpful", "id: safe")))
    desk = at(team.first, "desk/")
    desk.press("1", "w", "a", "Escape", "4", "c", "w", "b", "Control+Enter")
    desk.sees("Saved: bad, best")
    assert said() == [(0, "a", False), (3, "b", True)]


def test_a_change_that_was_not_saved_never_passes_for_the_saved_label(desk):
    desk.press("3", "Enter")
    desk.sees("Saved: good")
    desk.press("u", "1", "n", "u")
    desk.sees("the change is not saved")
    expect(desk.page.locator("[value=good]")).to_be_checked()
    desk.click("Show that change")
    expect(desk.page.locator("[value=bad]")).to_be_checked()
    assert said() == [(2, "", False)]


@pytest.mark.parametrize(
    "options", [{}, {"color_scheme": "dark"}, PHONE], ids=["light", "dark", "phone"]
)
def test_rich_content_is_readable_inert_and_accessible(team, at, options):
    team.add_case(**RICH)
    text = RUBRIC.replace("input, actual_output", ", ".join(RICH))
    team.open_round(team.add_rubric(f"{text}examples: [{{input: Q, band: weak, why: Close.}}]"))
    desk = at(team.first, "desk/", **options)
    desk.press("3", "e")
    desk.sees("<img src=x onerror=alert(1)>")
    expect(desk.page.locator(".input .rendered p")).to_have_count(2)
    expect(desk.page.locator(".case .input .rendered p")).to_have_css("direction", "rtl")
    assert desk.faults() == []
    desk.page.get_by_label("Raw text").check()
    desk.sees("**Sent.**")
    assert desk.faults() == []
    desk.click("Save")
    desk.sees("Saved: good")
    assert all(url.startswith(desk.url) for url in desk.requests)


def test_a_lead_rules_by_keyboard_and_a_late_ruling_keeps_its_words(team, at):
    first, second = team.labelled("weak", "good"), team.labelled("bad", "good")
    lead, late = (at(m, f"disputes/{first.pk}/") for m in (team.lead, team.add("other", "lead")))
    for visitor in (lead, late):
        visitor.press("3", "r", "w")
        visitor.page.keyboard.type("Both readings hold.")
        visitor.press("Control+Enter")
    lead.sees(f"Ruled {first.case.key} good")
    late.sees("changed while you read it")
    expect(late.page.get_by_label("Reason")).to_have_value("Both readings hold.")
    lead.press("a")
    lead.sees(f"{second.case.key} goes back for one more blind label")
    assert [(r.band, r.cause) for r in first.rulings.all()] == [(2, "rubric")]
