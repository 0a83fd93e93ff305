import pytest

import metrics.judge.engine  # noqa: F401 (keeps DeepEval from reading .env or reporting home)
from adjudication import rulings
from exchange.exporting.exports import write_export
from labeling.models.labels import Exposure
from tests.team import RUBRIC

TOOLS = [{"name": "find", "input_parameters": {"orderId": 7}, "output": {"ok": [1, None]}}]
SINGLE = {
    "input": "007",
    "actual_output": "=Grüße, 世界\r\n| a | b |",
    "expected_output": "",
    "context": ["a|b", "c"],
    "retrieval_context": ["x\ny"],
    "tools_called": TOOLS,
    "expected_tools": [{"name": "find"}],
}
TURNS = [
    {"role": "user", "content": "שלום"},
    {"role": "assistant", "content": "Hi", "retrieval_context": ["a|b"], "tools_called": TOOLS},
]


def loaded(team, folder, kind="json", viewer=None):
    from deepeval.dataset import EvaluationDataset

    path, dataset = folder / f"gold.{kind}", EvaluationDataset()
    with path.open("wb") as file:
        write_export(team.project, "gold", file, path.name, viewer, rubric=team.rubric.slug)
    getattr(dataset, f"add_goldens_from_{kind}_file")(str(path))
    return dataset.goldens


def plain(value):
    """As DeepEval holds it, less the defaults that it fills in."""
    tools = {"__all__": {"type"}}
    return value.model_dump(
        exclude_defaults=True, exclude={"tools_called": tools, "expected_tools": tools}
    )


@pytest.mark.parametrize("kind", ["json", "jsonl"])
def test_deepeval_loads_every_field_unchanged(team, tmp_path, kind):
    team.labelled("good", "good", slices={"topic": "refund"}, **SINGLE)
    [golden] = loaded(team, tmp_path, kind)
    assert {field: plain(golden)[field] for field in SINGLE} == SINGLE
    assert golden.name == "c1"
    assert golden.additional_metadata["topic"] == "refund"


@pytest.mark.parametrize("kind", ["json", "jsonl"])
def test_deepeval_loads_a_conversation_unchanged(team, tmp_path, kind):
    talk = RUBRIC.replace("helpful", "talk").replace("input, actual_output", "turns")
    team.rubric = team.add_rubric(talk)
    team.labelled("good", "good", turns=TURNS)
    [golden] = loaded(team, tmp_path, kind)
    assert list(map(plain, golden.turns)) == TURNS


def test_only_settled_cases_are_goldens_and_each_says_how(team, tmp_path):
    team.labelled("good", "best")
    ruled, asked, excluded, _ = (team.labelled("good", "bad") for _ in range(4))
    rulings.rule(ruled, None, band="weak", cause="rubric", reason="No next step.")
    rulings.rule(asked, None, band="good", cause="product", reason="Do we refund?")
    rulings.exclude(excluded, None, reason="Cut off.")
    team.labelled("good")
    goldens = loaded(team, tmp_path, viewer=team.lead.user)
    told = [
        [g.additional_metadata["gold"][k] for k in ("verdict", "band", "settled", "cause")]
        for g in goldens
    ]
    assert told == [
        ["acceptable", None, "unanimous", None],
        ["unacceptable", "weak", "ruling", "rubric"],
    ]
    assert set(Exposure.objects.values_list("case__key", flat=True)) == {"c1", "c2"}


def test_text_that_names_a_file_stays_text_for_whoever_loads_it(team, tmp_path):
    team.labelled("good", "good", input="[DEEPEVAL:IMAGE:picture.png]", actual_output="No.")
    [golden] = loaded(team, tmp_path)
    assert not golden.multimodal
    assert golden.input.replace("\u2060", "") == "[DEEPEVAL:IMAGE:picture.png]"


def test_the_releases_tab_offers_gold_with_no_judge(team):
    pages = team.pages(team.lead)
    assert "No case has people's verdict yet" in pages.get("/p/support/releases/").text
    team.labelled("good", "good")
    team.labelled("good", "bad")
    text = pages.get("/p/support/releases/").text
    assert "1 case has people's verdict" in text
    assert "1 case in a blocking dispute" in text
    assert (
        team.api(team.lead).get("/api/v1/projects/support/goldens/").data["results"][0]["goldens"]
        == 1
    )
