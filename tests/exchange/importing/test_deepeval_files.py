"""Files that DeepEval itself writes."""

import io
import json

import pytest

import metrics.judge.engine  # noqa: F401 (keeps DeepEval from reading .env or reporting home)
from exchange.files.cases import read_cases
from exchange.importing.imports import Options, run_import
from exchange.tables import limits
from goldsmith_core.errors import Refused
from metrics.judge.judges import find_judge
from metrics.runs.scores import scores_of
from tests.sources import case_rows, source

TOOLS = [{"name": "find", "input_parameters": {"orderId": 7}, "output": "ok"}]


def saved(goldens, kind, folder):
    from deepeval.dataset import EvaluationDataset

    EvaluationDataset(goldens=goldens).save_as(kind, str(folder), "saved")
    return list(read_cases(source((folder / f"saved.{kind}").read_bytes(), f"saved.{kind}")))


@pytest.mark.parametrize("kind", ["json", "jsonl", "csv"])
def test_a_saved_dataset_reads_as_it_was_built(kind, tmp_path):
    from deepeval.dataset import Golden
    from deepeval.test_case.llm_test_case import RetrievedContextData

    content = {
        "input": "007",
        "actual_output": 'Né,\n"ja"',
        "context": ["a", "b"],
        "tools_called": TOOLS,
    }
    golden = Golden(
        **content,
        retrieval_context=[RetrievedContextData(source="faq", context="Five days."), "c"],
        name="g1",
        additional_metadata={"topic": "refund"},
        custom_column_key_values={"owner": "ana"},
    )
    [case] = saved([golden], kind, tmp_path)
    assert case.content == content | {"retrieval_context": ["faq: Five days.", "c"]}
    assert (case.key, case.slices) == ("g1", {"topic": "refund", "owner": "ana"})


@pytest.mark.parametrize("kind", ["json", "jsonl", "csv"])
def test_a_saved_conversation_reads_as_it_was_built(kind, tmp_path):
    from deepeval.dataset import ConversationalGolden

    turns = [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Yes?", "retrieval_context": ["a"], "tools_called": TOOLS},
    ]
    [case] = saved([ConversationalGolden(scenario="A refund", turns=turns)], kind, tmp_path)
    assert (case.content, case.slices) == ({"turns": turns}, {"scenario": "A refund"})


def run_file(results, names=None):
    """A test run as DeepEval saves it. Each result maps a metric to its score; None is an error."""
    from deepeval.test_case import LLMTestCase
    from deepeval.test_case.api import create_api_test_case
    from deepeval.test_run.test_run import MetricData, TestRun, TestRunEncoder

    run = TestRun(testFile="test_app.py")
    for n, result in enumerate(results):
        case = LLMTestCase(
            input=f"Question {n}", actual_output=f"Reply {n}", name=names and names[n]
        )
        api_case = create_api_test_case(case, index=n)
        for name, score in result.items():
            error = "Timed out" if score is None else None
            api_case.update_metric_data(
                MetricData(name=name, score=score, error=error, success=False)
            )
        run.add_test_case(api_case)
    text = io.StringIO()
    json.dump(run.model_dump(by_alias=True, exclude_none=True), text, cls=TestRunEncoder)
    return text.getvalue()


def import_run(team, text, **mapping):
    run_import(team.project, Options("scores", judge="ci"), [source(text, mapping=mapping)])
    scores, keys = (
        scores_of(find_judge(team.project, "ci")),
        dict(team.project.cases.values_list("pk", "key")),
    )
    return {keys[pk]: s for pk, s in scores.scored.items()}, [keys[pk] for pk in scores.unscored]


@pytest.mark.parametrize("wrapper", ["%s", '{"testRunData": %s, "testRunLink": null}'])
def test_a_runs_scores_find_their_cases_by_text_and_an_error_is_unscored(team, wrapper):
    run_import(team.project, Options(), [source(case_rows(2)[::-1])])
    text = wrapper % run_file([{"Helpful [GEval]": 0.7}, {"Helpful [GEval]": None}])
    assert import_run(team, text) == ({"k0": 0.7}, ["k1"])


def test_a_run_gives_its_cases_too_but_no_score_as_a_slice(team):
    text = run_file([{"Helpful": 0.7}], names=["first"])
    run_import(team.project, Options(), [source(text)])
    assert list(team.project.cases.values_list("key", "slices")) == [("first", {})]
    assert import_run(team, text) == ({"first": 0.7}, [])


def test_a_score_for_another_answer_under_the_same_name_is_refused(team):
    run_import(team.project, Options(), [source(case_rows(1, actual_output="An older reply"))])
    with pytest.raises(Refused, match="no case with this input and output"):
        import_run(team, run_file([{"Helpful": 0.7}], names=["k0"]))


def test_of_several_metrics_one_has_to_be_chosen(team):
    run_import(team.project, Options(), [source(case_rows(1))])
    text = run_file([{"Helpful [GEval]": 0.7, "Toxicity": 0.0}])
    with pytest.raises(Refused, match=r"Helpful \[GEval\], Toxicity. Map one"):
        import_run(team, text)
    assert import_run(team, text, **{"Helpful [GEval]": "score"})[0] == {"k0": 0.7}


def test_a_run_may_be_longer_than_one_row_may(monkeypatch):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 1000)
    assert len(list(read_cases(source(run_file([{"Helpful": 1}] * 50))))) == 50
