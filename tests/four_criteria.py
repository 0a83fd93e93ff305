"""A team's two files with four criteria, its four prompts, and a model that follows them."""

import csv
import re

CRITERIA = ("facts", "tone", "safety", "brevity")
ANSWERS = range(24)


def is_bad(criterion, number):
    return number % 4 == CRITERIA.index(criterion)


def prompt_for(criterion):
    return f"Question: {{question}}\nAnswer: {{answer}}\nJudge its {criterion}. Say PASS or FAIL."


def model(prompt):
    if not (found := re.search(r"Reply (\d+)\nJudge its (\w+)", prompt)):
        return 1 if "Bananas" in prompt else 9  # the test of the connection
    return f"Therefore, the answer is {'FAIL' if is_bad(found[2], int(found[1])) else 'PASS'}."


def two_files(folder):
    def rows(whose):
        return [
            {f"{whose}_{name}": "fail" if is_bad(name, n) else "pass" for name in CRITERIA}
            for n in ANSWERS
        ]

    texts = [{"question": f"Question {n}", "answer": f"Reply {n}"} for n in ANSWERS]
    files = {"people.csv": map(dict.__or__, texts, rows("human")), "grader.csv": rows("judge")}
    for name, lines in files.items():
        numbered = [{"id": f"q{n}"} | line for n, line in enumerate(lines)]
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows([numbered[0], *(line.values() for line in numbered)])
    return [folder / name for name in files]
