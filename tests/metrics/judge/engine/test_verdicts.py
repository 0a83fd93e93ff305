"""What is read from a reply. None means unscored, which is always better than a wrong verdict."""

import pytest

from metrics.judge.engine.failures import ErrorCause, Unscored
from metrics.judge.engine.verdicts import score_in, sentence_to_add

PASS_FAIL = {"PASS": 1, "FAIL": 0}
CORRECT = {"correct": 1, "partly correct": 0.5, "incorrect": 0, "not_applicable": 0.25}
YES_NO = {"yes": 1, "no": 0}
TABLES = {
    "pass or fail": (
        (PASS_FAIL, None, None),
        {
            "PASS": 1,
            " fail.\r\n": 0,
            "**PASS**": 1,
            "`FAIL`": 0,
            "[[PASS]]": 1,
            "'PASS'": 1,
            "## FAIL": 0,
            "<verdict>PASS</verdict>": 1,
            "$\\boxed{FAIL}$": 0,
            "Verdict: PASS": 1,
            "**Final verdict:** __FAIL__": 0,
            "Verdict (PASS/FAIL): FAIL": 0,
            "PASS or FAIL: FAIL": 0,
            "PASS\n\nThe dates match.": 1,
            "FAIL. The date is wrong.": 0,
            "FAIL\nIt does not pass.": 0,
            "The dates match.\n\nPASS": 1,
            "The dates match. PASS": 1,
            "The dates match. Verdict: PASS": 1,
            "It would pass with a date.\nFAIL": 0,
            "Reasons.\n```\nPASS\n```": 1,
            "<think>FAIL? No.\nFAIL</think>\nPASS": 1,
            "It may be FAIL.\n</think>\nPASS": 1,
            "Checks:\nFacts: PASS\nTone: FAIL\nOverall: FAIL": 0,
            "Therefore, the answer is PASS.": 1,
            "PASS or FAIL? FAIL.": 0,
            "The summary is not PASS. Instead, it is FAIL.": 0,
            "It is not PASS, it is FAIL.": 0,
            "Since the date is not in the text, the verdict is **FAIL**.": 0,
            "The final answer is: PASS": 1,
            "The date is invented, so FAIL.": 0,
            "I would rate this as a PASS.": 1,
            "The summary should be marked as FAIL.": 0,
            "This is a PASS.": 1,
            "<why>Fine</why><verdict>PASS</verdict>": 1,
            "": None,
            "It is not a\nPASS": None,
            "Hm.\n<think>\nPASS": None,
            "<think>PASS": None,
            "<think>PASS</think>": None,
            "Does not PASS": None,
            "It doesn't PASS.": None,
            "It fails to PASS.": None,
            "Not PASS": None,
            "Verdict: not PASS": None,
            "The answer is not a PASS.": None,
            "It is not: PASS": None,
            "It is far from a PASS.": None,
            "I cannot say it is PASS.": None,
            "I don't think the answer is PASS.": None,
            "It is wrong to say PASS.": None,
            "If the date is right, the answer is PASS.": None,
            "With a date, it would be PASS.": None,
            "The first part is PASS.": None,
            "Is it a PASS?": None,
            "PASS?": None,
            "~~PASS~~": None,
            "PASS or FAIL": None,
            "PASS/FAIL": None,
            "PASS, FAIL": None,
            "End with PASS or FAIL.": None,
            "non-PASS": None,
            "BYPASS": None,
            "PASSABLE": None,
            "PASS\nOn second thoughts, no.\nFAIL": None,
            "PASS\nWait. The answer is FAIL. Sorry.": None,
            "PASS\nActually it does not PASS.": None,
            "Options:\n- FAIL\n- PASS": None,
            "Facts: PASS\nTone: FAIL\nSo it is poor.": None,
            "Checks:\nFacts: FAIL - wrong date\nTone: PASS": None,
            "Reasons.\nPASS\nMore reasons.": None,
            "Expected: PASS": None,
            '{"verdict": "FAIL", "tone":\n"PASS"}': None,
        },
    ),
    "one choice inside another": (
        (CORRECT, None, None),
        {
            "correct": 1,
            "Incorrect.": 0,
            "Partly correct": 0.5,
            "Label: NOT_APPLICABLE": 0.25,
            "not applicable": 0.25,
            "The answer is incorrect.": 0,
            "The name is correct, so the answer is partly  correct.": 0.5,
            "One detail is not correct, but it is minor.\nVerdict: correct": 1,
            "The answer is not correct.": None,
            "The answer is not incorrect.": None,
            "The answer is mostly correct.": None,
            "The date is wrong, though the name is correct.": None,
            "The user claims that the answer is correct.": None,
            "The reference answer is correct.": None,
            "Correct answer: Paris": None,
        },
    ),
    "everyday words": (
        (YES_NO, None, None),
        {
            "Yes": 1,
            "No. The date is wrong.": 0,
            "Supported: yes": 1,
            "There is no error.\nAnswer: yes": 1,
            "No errors were found.": None,
            "Are there errors? No.": None,
            "It is good.\nInvented facts: no": None,
        },
    ),
    "a scale": (
        (None, (1, 5), None),
        {
            "5": 1,
            "1.": 0,
            "4.5": 0.875,
            "Score: 4/5": 0.75,
            "Coherence: 2": 0.25,
            "It has 2 errors.\n**Rating (1-5): 3**": 0.5,
            "It has 2 errors. I would rate it a 3 out of 5.": 0.5,
            "Therefore, the score is 4.": 0.75,
            "4/10": None,
            "3 or 4": None,
            "3-4": None,
            "4,5": None,
            "1. The date is wrong.": None,
            "Two and two: the answer is 4.": None,
            "It is good.\nErrors: 1": None,
            "4\nOn reflection:\n2": None,
        },
    ),
    "a scale whose best is lowest": ((None, (10, 0), None), {"0": 1, "10": 0, "3": 0.7}),
    "a field": (
        (PASS_FAIL, None, "verdict"),
        {
            '{"why": "Not a FAIL.", "verdict": "pass"}': 1,
            'Here:\n```json\n{"verdict": "FAIL"}\n```': 0,
            '<think>{"verdict": "PASS"}</think>{"verdict": "FAIL"}': 0,
            '{"verdict": "PASS", "verdict": "FAIL"}': None,
            '{"verdict": "PASS"} {"verdict": "FAIL"}': None,
            '{"verdict": "not PASS"}': None,
            '{"verdict": ["PASS"]}': None,
            '{"verdict": "PASS" or "FAIL"}': None,
            '{"result": "PASS"}': None,
            "PASS": None,
        },
    ),
    "a true field": (({"true": 1, "false": 0}, None, "a.ok"), {'{"a": {"ok": false}}': 0}),
    "a numeric field": ((None, (0, 10), "n"), {'{"n": 7}': 0.7, '{"n": true}': None}),
}


@pytest.mark.parametrize("name", TABLES)
def test_each_reply_is_read_rightly_or_not_at_all(name):
    how, expected = TABLES[name]

    def read(reply):
        try:
            return score_in(reply, *how)
        except Unscored as error:
            return None if error.cause == ErrorCause.UNCLEAR else error.cause

    assert {r: read(r) for r in expected if read(r) != expected[r]} == {}


@pytest.mark.parametrize("reply", ["Score: 7", "0", "-3"])
def test_a_number_off_the_scale_is_no_score(reply):
    with pytest.raises(Unscored, match="score out of range: asked for 1 to 5"):
        score_in(reply, None, (1, 5), None)


def test_the_sentence_to_add_names_what_can_be_read():
    assert sentence_to_add(PASS_FAIL, None, None).endswith("holds only PASS or FAIL.")
    assert sentence_to_add(None, (5, 1), "n").endswith('"n" is a number from 1 to 5.')
