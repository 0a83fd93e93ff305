import pytest

from adjudication.gold import gold_for
from goldsmith_core.errors import Refused
from labeling.review.answers import blind_answers
from labeling.rubrics.changes import consequence
from labeling.rubrics.editor import Editor
from labeling.rubrics.versions import find_rubric, read_rubric
from tests.team import RUBRIC

REWORDED = RUBRIC.replace("Wrong.", "False.")


def read(text):
    return read_rubric(text, "rubric.yaml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[3, 5]", "[3, 6]", "weak and good overlap at 6"),
        ("[3, 5]", "[4, 5]", "gap at 3, between bad and weak"),
        ("[9, 10]", "[9, 9]", "gap at 10"),
        ("from: 6", "from: 7", "first score of a band"),
        ("name: best", "name: Good", "two bands are called"),
        ("actual_output]", "answer]", "answer is not one of"),
        ("construct:", "concept:", "construct is missing"),
        ("name: Helpful replies", "name: a\nname: b", "given twice"),
        ("[tone]", "[tone", "not valid YAML"),
        ("[tone]", "[&a tone, *a]", "aliases"),
        ("[tone]", "[" * 50, "levels deep"),
        ("[tone]", '["\\0"]', "no character"),
        ("[tone]", "x" * 600_000, "over the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_rubric_is_refused_by_name(old, new, message):
    with pytest.raises(Refused, match=message):
        read(RUBRIC.replace(old, new))


@pytest.mark.parametrize(
    "saved",
    [
        RUBRIC.replace("\n", "\r\n").encode("utf-8-sig"),
        RUBRIC.encode("utf-16"),
        RUBRIC.replace("acceptable_from", "Acceptable From").replace("[0, 2]", "0-2"),
    ],
    ids=["windows", "utf-16", "loose"],
)
def test_a_rubric_as_people_save_it_reads_the_same(saved):
    assert read(saved) == read(RUBRIC)


def test_bands_called_no_or_007_keep_their_names():
    spec = read(RUBRIC.replace("name: bad", "name: no").replace("name: weak", "name: 007"))
    assert [band.name for band in read(spec.as_yaml()).bands][:2] == ["no", "007"]


def test_a_fractional_score_is_in_the_last_band_whose_first_score_it_reaches():
    assert [read(RUBRIC).band_for(score) for score in ("2.9", "3", "5,5", "10")] == [0, 1, 1, 3]


def test_the_same_definition_again_is_no_new_version(team):
    assert team.add_rubric(RUBRIC) == team.rubric
    assert team.add_rubric(REWORDED) == find_rubric(team.project, "helpful")
    assert find_rubric(team.project, "helpful@1") == team.rubric


def test_a_new_version_says_how_many_labels_it_needs_and_starts_with_none(team):
    team.labelled("good", "good")
    assert "2 labels on 1 case" in consequence(team.project, read(REWORDED), wording_only=False)
    assert gold_for(team.add_rubric(REWORDED)) == {}


def test_a_change_of_wording_carries_labels_over_and_says_so(team):
    team.labelled("good", "good")
    reworded = team.add_rubric(REWORDED, wording_only=True)
    assert [answer.carried_over for answer in blind_answers(reworded)] == [True, True]


def test_moving_the_pass_line_is_never_a_change_of_wording(team):
    with pytest.raises(Refused, match="pass line moved"):
        team.add_rubric(RUBRIC.replace("from: 6", "from: 9"), wording_only=True)


def test_a_boundary_example_is_left_out_of_rounds_and_figures(team):
    example, other = team.labelled("good", "good").case, team.add_case()
    text = f"{RUBRIC}examples: [{{case: {example.key}, band: good}}]"
    assert gold_for(team.add_rubric(text, wording_only=True)) == {}
    round = team.open_round(team.add_rubric(text.replace("Wrong.", "False.")))
    assert {slot.case for slot in round.slots.all()} == {other}


def test_the_editor_saves_a_new_version_only_as_it_was_previewed(team):
    pages, url = team.pages(team.lead), "/p/support/rubrics/helpful/yaml/"
    preview = pages.post(url, {"yaml": REWORDED, "save": ""})
    assert "<ins>" in preview.text
    assert team.project.rubrics.count() == 1
    pages.post(url, {"yaml": REWORDED, "save": "", "previewed": preview.context["previewed"]})
    assert team.project.rubrics.count() == 2


def test_the_form_gives_back_what_it_was_given():
    spec = read(
        RUBRIC.replace("[input, actual_output]", "[actual_output, input]")
        + "limitations: [One., Two.]\nowner: Support\n"
        + 'examples: [Plain., {input: "Q\\nR", context: [a, b], band: weak, why: Close.}]'
    )
    shown = Editor(None, spec.as_data())
    forms = [shown.form, *shown.bands, *shown.examples]
    sent = {f.html_name: f.value() or "" for form in forms for f in form} | {"band0-first": "0"}
    assert Editor(sent, spec.as_data()).spec() == spec


@pytest.mark.parametrize(
    "text", ["Wrong, or promises too much.", "Late, late, late", "Over 1,000 words, by name"]
)
def test_a_description_in_braces_keeps_what_follows_a_comma(text):
    assert read(RUBRIC.replace("Wrong.", text)).bands[0].description == text


def test_a_key_in_braces_with_a_colon_and_no_value_is_left_out():
    assert read(RUBRIC.replace("Wrong.", "Wrong., note: ")) == read(RUBRIC)


def test_stray_words_in_braces_are_refused_by_name():
    with pytest.raises(Refused, match="late is not a known key"):
        read(RUBRIC.replace("Wrong.", '"Wrong", or late'))
