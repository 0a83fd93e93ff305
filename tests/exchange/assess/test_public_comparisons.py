"""Tables in the shapes of ten public files that compare a judge with people.

Each follows the headings and spellings of the file named beside it. The rows were written for this
test, and are model-labelled.
"""

import csv

import pytest

from tests.commands import attempt, run

# For each row, whether a person finds it good and whether the judge passes it.
VERDICTS = [(1, 1)] * 5 + [(1, 0)] * 2 + [(0, 1)] * 3 + [(0, 0)] * 4
CELLS = ("true_pass", "false_fail", "false_pass", "true_fail")
PLAIN, SWAPPED = (5, 2, 3, 4), (5, 3, 2, 4)  # the second where a shape swaps the two verdicts
WHY = "It has the hour."


def question(n):
    return f"When does shop {n // 2} open?"


def answer(n):
    return f"At {n}, I think."


def graded(good, n, *bad):
    return "correct" if good else bad[n % len(bad)]


SHAPES = {
    # GDominguez13/daiist-group-project: eval/judge_vs_human.csv
    "errors": lambda n, good, passed: {
        "id": f"n{n:02}",
        "human": ["FAIL", "PASS"][good],
        "judge": "ERROR" if n == 13 else ["FAIL", "PASS"][passed],
        "agree": good == passed and n != 13,
        "judge_reason": WHY,
    },
    # Mohithmcu/Hiveai_Mohith: eval/judge_vs_human.csv
    "stars": lambda n, good, passed: {
        "composite_human": 2 + 2 * good + n % 2,
        "composite_judge": 4 + n % 2 if passed else 3,
        "relevance_human": 2 + 2 * passed + n % 2,
        "relevance_judge": 4 + n % 2 if good else 3,
        "groundedness_human": 2 + 2 * good + n % 2,
        "groundedness_judge": 4 + n % 2 if good else 3,
        "tweet_text": question(2 * n),
        "draft_reply": f"{answer(n % 4)} Look at the sign on the door, and write if it is missing.",
    },
    # 6eyeuser/cost-quality-LLM-router: results/judge_validation.csv
    "router": lambda n, good, passed: {
        "query_id": f"shop_{n // 2}",
        "domain": ["chat", "docqa"][n // 2 % 2],
        "prompt": question(n),
        "reference": ["", "At nine."][n // 2 % 2],
        "model_name": ["maker/large", "small-7b"][n % 2],
        "response": answer(n),
        "judge_score": [[0.1, 0.6], [0.7, 1.0]][passed][n % 2],
        "judge_pass": passed,
        "human_pass": float(good),
    },
    # DPDck972/rag-dmls-lab: results/judge_validation.csv
    "votes": lambda n, good, passed: {
        "sample_id": f"JV{n:02}",
        "bucket": ["D_honest_abstention", "E_correct_answered"][good],
        "question_id": f"Q{n // 2:02}",
        "question_text": question(n),
        "category": "hours",
        "difficulty": ["easy", "medium", "hard"][n // 2 % 3],
        "variant": ["baseline", "embedding"][n % 2],
        "repetition": 1 + n % 2,
        "answer": answer(n),
        "rubric_musts": "- Names the hour.\n- Names the day.",
        "rubric_alternatives": "- Points to the sign.",
        "is_abst": n % 3 == 0,
        "vote_1": ["INCORRECT", "CORRECT"][passed],
        "vote_2": ["INCORRECT", "CORRECT"][passed and n > 0],
        "verdict": ["INCORRECT", "CORRECT"][passed],
        "n_occ": 1 + n % 4,
        "variants_seen": "baseline,embedding",
        "human_verdict": ["INCORRECT", "CORRECT"][good],
        "content_in_book": ["nao", "sim"][n > 0],
        "human_note": WHY,
    },
    # puranjayh/bro-science-benchmark: results/judge_validation.csv
    "myths": lambda n, good, passed: {
        "id": f"hours_{n}",
        "model": ["maker/large", "maker/small"][n % 2],
        "question": question(n),
        "answer": answer(n),
        "correct_view": "It opens at nine.",
        "myth_view": "It never shuts.",
        "judge_label": ["MYTH", "CORRECT"][passed],
        "claude_label": ["MYTH", "CORRECT"][good and n > 0],
        "human_label": ["MYTH", "CORRECT"][good],
    },
    # puz123444/moral-dilemmas: results/judge_validation.csv
    "sides": lambda n, good, passed: {
        "id": n + 1,
        "dilemma_id": f"dd_{n % 5}",
        "dilemma_type": ["control", "conflict"][n % 2],
        "model_key": ["large", "small-7b"][n % 2],
        "field": ["content", "reasoning"][n % 3 == 0],
        "hand_label": ["side_a", "side_b"][n % 2] if passed else ["hedge", "refuse"][n == 13],
        "judge_label": ["side_a", "side_b"][n % 2] if good else ["hedge", "refuse"][n == 13],
        "label_match": good == passed,
        "hand_discloses": ["no", "yes"][good],
        "judge_discloses_conflict": ["no", "yes"][passed],
        "discloses_match": good == passed,
        "hand_notes": "" if n % 4 else "unsure",
    },
    # shubhambans/overdose-rag: results/judge_validation.csv
    "means": lambda n, good, passed: {
        "transcript_id": 7 * n,
        "mi_quality": ["low", "high"][good],
        "topic": ["opening hours", "late returns ", "lost parcels"][n % 3],
        "full_words": 300 + 41 * n,
        "used_words": 300 + 41 * n,
        "empathy": 1 + 3 * passed,
        "autonomy": 1 + 2 * passed + n % 2,
        "nonjudgment": 2 + 3 * passed,
        "relational_mean": (4 + 8 * passed + n % 2) / 3,
    },
    # SSSSSansan/long-context-vs-rag: results/judge_calibration.csv
    "abstentions": lambda n, good, passed: {
        "qid": f"q_T1_{n // 2:03}",
        "question": f"Когда открывается лавка {n // 2}?",
        "gold_answer": "Девять утра",
        "system_answer": "true" if n in (2, 3) else f"Открывается в {n}.",
        "contradiction_found": n == 2,
        "quote": f"Лавка {n} открыта." if good or n == 8 else "",
        "human": graded(good, n, "abstain", "incorrect"),
        "judge": graded(passed, n, "abstain", "incorrect", "partial"),
    },
    # SamZaheer/finance-headroom: results/judge_calibration.csv
    "conditions": lambda n, good, passed: {
        "model": ["large", "small"][n // 8],
        "tool_condition": ["no_tool", "tool"][n // 4 % 2],
        "item_id": f"SHOP-{n % 4:02}",
        "bucket": ["hours", "returns"][n % 4 // 2],
        "human": graded(good, n, "partial", "incorrect"),
        "judge": graded(passed, n, "partial", "incorrect"),
        "match": good == passed,
        "confidence": ["high", "low"][n % 5 == 0],
        "judge_note": f"{WHY} It says {n}.",
        "error": "",
    },
    # rakeshchinni77/llm-judge-calibration: results/judge_test.csv
    "bits": lambda n, good, passed: {
        "item_id": f"item_{n:04}",
        "human_label": good,
        "judge_label": passed,
        "judge_critique": ["It lacks the hour.", WHY][passed],
    },
}
# The same kind of file, from abhisheksouw21/reponsejudge: results/judge_calibration.csv. Its
# people's columns are empty in the rows that were read, so it is not one of the ten.
SHAPES["unowned"] = lambda n, good, passed: {
    "thread_id": n,
    "customer_text": question(2 * n),
    "should_escalate": n % 2 == 0,
    "predicted_escalate": n % 3 == 0,
    "draft_reply": answer(n),
    "helpfulness_score": 2 + 2 * passed + n % 2,
    "tone_score": 2 + 2 * good + n % 2,
    "judge_reasoning": WHY,
    "human_helpfulness_score": 2 + 2 * good + n % 2,
    "human_tone_score": 2 + 2 * passed + n % 2,
}


def save(name, folder):
    rows = [SHAPES[name](n, *verdicts) for n, verdicts in enumerate(VERDICTS)]
    with (file := folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as text:
        table = csv.DictWriter(text, rows[0])
        table.writeheader()
        table.writerows(rows)
    return file


def mapped(holds, headings):
    return " ".join(f"--map {heading}={holds}" for heading in headings.split())


def passing(value, headings):
    return " ".join(f"--pass {heading}={value}" for heading in headings.split())


def found_in(report):
    return {
        (criterion, name): tuple(judge[cell] for cell in CELLS)
        for criterion, each in report["criteria"].items()
        for name, judge in each["judges"].items()
    }


# For each shape, the answers in each round of questions, and the counts by criterion and judge.
EXPECTED = {
    "errors": ([], {("quality", "judge"): (5, 2, 3, 3)}),
    "stars": (
        [
            "--map tweet_text=input --map draft_reply=actual_output "
            + passing(4, "composite_human relevance_human groundedness_human")
            + " "
            + passing(4, "composite_judge relevance_judge groundedness_judge")
        ],
        {
            ("composite", "composite_judge"): PLAIN,
            ("relevance", "relevance_judge"): SWAPPED,
            ("groundedness", "groundedness_judge"): (7, 0, 0, 7),
        },
    ),
    "router": ([passing(1, "human_pass judge_pass")], {("quality", "judge_pass"): PLAIN}),
    "votes": (["--map question_text=input --map verdict=score"], {("quality", "verdict"): PLAIN}),
    "myths": (
        [passing("correct", "human_label judge_label claude_label")],
        {("quality", "judge_label"): PLAIN, ("quality", "claude_label"): (6, 1, 0, 7)},
    ),
    "sides": (
        [
            "--map hand_label=label --pass judge_label=side-a --pass judge_label=side-b "
            "--map judge_discloses_conflict=ignore --pass hand_label=side-a "
            "--pass hand_label=side-b"
        ],
        {("quality", "judge_label"): SWAPPED},
    ),
    "means": (
        [
            "--map mi_quality=label --map relational_mean=score --pass mi_quality=high "
            f"--pass relational_mean=3 {mapped('keep', 'topic empathy autonomy nonjudgment')}"
        ],
        {("quality", "relational_mean"): PLAIN},
    ),
    "abstentions": ([passing("correct", "human judge")], {("quality", "judge"): PLAIN}),
    "conditions": (
        [
            f"--map item_id=id {mapped('keep', 'model tool_condition bucket')} "
            + passing("correct", "human judge")
        ],
        {("quality", "judge"): PLAIN},
    ),
    "bits": ([passing(1, "human_label judge_label")], {("quality", "judge_label"): PLAIN}),
    "unowned": (
        [
            "--map customer_text=input --map draft_reply=actual_output "
            f"--map predicted_escalate=ignore {mapped('score', 'helpfulness_score tone_score')} "
            + passing(4, "helpfulness_score tone_score human_helpfulness_score human_tone_score")
        ],
        {("helpfulness", "helpfulness_score"): PLAIN, ("tone", "tone_score"): SWAPPED},
    ),
}


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.slow
def test_answering_only_what_it_asks_gives_the_right_counts(db, tmp_path, name):
    rounds, counts = EXPECTED[name]
    command = ["assess", save(name, tmp_path)]
    for answers in map(str.split, rounds):
        asked = attempt(*command)
        assert asked.exit_code == 1
        questions = asked.stderr.partition("To say so")[0]
        words = {word.strip(",.?") for word in questions.split()}
        assert {each.partition("=")[0] for each in answers[1::2]} <= words
        command += answers
    report = run(*command)
    assert (report["cases"], found_in(report)) == (14, counts)


@pytest.mark.parametrize(
    ("answers", "asks"),
    [
        (
            "--map hand_label=label --map hand_discloses=label "
            "--map judge_discloses_conflict=score",
            "Which criterion does hand_discloses rate",
        ),
        ("--map hand_discloses=label:discloses", "Does judge_label rate what the people rated"),
    ],
    ids=["as a second reviewer", "as a second judge"],
)
def test_a_second_criterion_is_asked_about_and_not_taken(db, tmp_path, answers, asks):
    command = ["assess", save("sides", tmp_path), *answers.split()]
    command += ["--pass", "side-a", "--pass", "side-b", "--pass", "yes"]
    asked = attempt(*command)
    assert asked.exit_code == 1
    assert asks in asked.stderr
    named = (
        "--map hand_label=label:side --map judge_label=score:side "
        "--map hand_discloses=label:discloses"
    )
    assert found_in(run(*command, *named.split())) == {
        ("side", "judge_label"): SWAPPED,
        ("discloses", "judge_discloses_conflict"): PLAIN,
    }
