"""Tables in the shapes of public files, each in one command.

Each shape follows the columns of the file named beside it. The rows were written for this test,
and are model-labelled.
"""

import csv
import json
from collections import Counter
from typing import NamedTuple

import pytest

from tests.commands import run


class Answer(NamedTuple):
    id: int
    question: str
    text: str
    good: bool
    passed: bool  # by the judge


ANSWERS = [
    Answer(n, f"When does shop {n // 2} open?", f"At {n}, [1] says.\nOr so.", n % 3 > 0, n % 4 > 0)
    for n in range(12)
]
WHY = "It has the hour."
SHAPES = {
    # langchain-ai/recipe-chatbot: homeworks/hw3/data/labeled_traces.csv
    "traces.csv": lambda a: {
        "query": a.question,
        "dietary_restriction": "nut free",
        "response": a.text,
        "success": True,
        "error": "",
        "trace_id": f"{a.id}_1",
        "label": "PASS" if a.good else "FAIL",
        "reasoning": WHY,
        "confidence": "HIGH",
        "labeled": True,
    },
    # RonCom/policy-rag: eval/human_labels.csv
    "criteria.csv --map human_correct=label --pass 1": lambda a: {
        "id": f"q{a.id}",
        "question": a.question,
        "reference": "At nine.",
        "answer": a.text,
        "context": "[1] (Hours) We open at nine.",
        "human_correct": int(a.good),
        "human_faithful": 1,
    },
    # alexriderspy/llm-evals-pipeline: evals/human_labels.jsonl
    "replies.jsonl --pass true": lambda a: {
        "case_id": f"h{a.id // 2}",
        "version": f"v{a.id % 2}",
        "reply": a.text,
        "human_pass": a.good,
        "note": WHY,
    },
    # Namantyagi2727/ragbase: evals/judge_calibration.jsonl
    "expected.jsonl --pass true --map evidence=ignore": lambda a: {
        "id": f"JC{a.id}",
        "case_id": "V02",
        "answer": a.text,
        "evidence": ["We open at nine."] if a.id % 2 else "the reference",
        "expected_pass": a.good,
        "reason": WHY,
        "review_status": "proposed",
    },
    # mertkahyaoglu/DocsPilot: evals/judge_calibration.jsonl
    "nested.jsonl --map human.grounded=label --pass true": lambda a: {
        "id": f"c{a.id}",
        "question": a.question,
        "answer": a.text,
        "passages": ["[hours.md] We open at nine."][: a.id % 2],
        "human": {"facts_covered": [True, False][: a.id % 3], "grounded": a.good},
    },
    # nagv/CommerceLens: evals/judge_calibration.jsonl
    "results.jsonl --pass good": lambda a: {
        "id": f"ask-{a.id}",
        "label": "good" if a.good else ["incomplete", "incorrect"][a.id % 2],
        "expected_gate_status": "meets_requirements" if a.good else "fail",
        "label_provenance": "A controlled fixture.",
        "result": {"answer": a.text, "retrieved_contexts": ["At nine."], "citations": [{"id": 1}]},
    },
    # sramaswamy65/TravelPlanner: evals/judge_calibration.jsonl
    "stars.jsonl --map manual_scores.relevance=label --pass 4": lambda a: {
        "calibration_id": f"judge-{a.id}",
        "request": a.question,
        "tool_evidence": [{"weather": "rain"}, {"hours": "09:00"}][: a.id % 3],
        "candidate": a.text,
        "manual_scores": {"relevance": (4 if a.good else 2) + a.id % 2, "clarity": 5},
    },
    # Aswin-S25/policy-copilot: eval/judge_calibration.json
    "shares.json --map human_faithfulness=label --pass 1": lambda a: {
        "id": f"cal-{a.id}",
        "question": a.question,
        "answer": a.text,
        "context": "[Source 1]\nWe open at nine.",
        "human_faithfulness": 1.0 if a.good else [0.0, 0.67][a.id % 2],
        "human_relevance": 1.0,
    },
    # mary-h-dev/supportpilot: eval/judge_calibration.json
    "drafts.json --pass true": lambda a: {
        "id": f"c{a.id}",
        "docs": ["en/hours"],
        "draft": a.text,
        "expect_faithful": a.good,
        "error_type": "" if a.good else "wrong_number",
    },
    # bass990/clauseguard: eval/judge_calibration.json, under `cases`
    "cases.json --map expected=label --pass pass --map conflict.topic=input "
    "--map conflict.resolution=actual_output": lambda a: {
        "id": f"cal_{a.id}",
        "expected": "pass" if a.good else ["flag", "hide"][a.id % 2],
        "conflict": {"topic": a.question, "risk": "HIGH", "resolution": a.text},
    },
    # Shxam/hiverr_assignment: eval/judge_calibration.json, under `detailed_examples`
    "detailed_examples.json --map human_scores.overall=label --pass 4": lambda a: {
        "id": a.id,
        "query": a.question,
        "human_scores": {"tone": 5.0, "overall": 4.375 if a.good else 1.5},
        "llm_scores": {"tone": 4.0, "overall_score": 4.2 if a.passed else 2.0, "rationale": WHY},
        "absolute_error": 0.15,
    },
}


def save(rows, file):
    if file.suffix == ".csv":
        with file.open("w", newline="") as text:
            table = csv.DictWriter(text, rows[0])
            table.writeheader()
            table.writerows(rows)
    elif file.suffix == ".jsonl":
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif file.stem in ("cases", "detailed_examples"):
        file.write_text(json.dumps({"note": "So.", "metrics": {"n": 12}, file.stem: rows}))
    else:
        file.write_text(json.dumps(rows, indent=1))


@pytest.mark.parametrize("command", SHAPES, ids=lambda command: command.split()[0])
def test_it_reaches_the_report_with_the_right_counts(db, tmp_path, command):
    name, *options = command.split()
    save(rows := list(map(SHAPES[command], ANSWERS)), tmp_path / name)
    report = run("assess", tmp_path / name, *options)
    good = sum(answer.good for answer in ANSWERS)
    assert (report["cases"], report["gold"]) == (
        12,
        {"acceptable": good, "unacceptable": 12 - good},
    )
    cells = Counter(
        f"{str(a.good == a.passed).lower()}_{'pass' if a.passed else 'fail'}" for a in ANSWERS
    )
    judges = [{cell: judge[cell] for cell in cells} for judge in report["judges"].values()]
    assert judges == ([cells] if "llm_scores" in rows[0] else [])
