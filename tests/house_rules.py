"""Made-up answers with rules that only the notes on them reveal, and two models for an `Endpoint`.

An answer is bad if it gives no help, which any judge sees, or if it names something that the
house forbids. What is forbidden is drawn anew for each seed.
"""

import json
import random
import re
from dataclasses import dataclass

import yaml

from labeling.rubrics.spec import RubricSpec
from metrics.diagnostics.improving.material import GoldCase, Material, Opinion, Wording
from metrics.diagnostics.improving.search import Search, shows_a_gain
from tests.operating import RUBRIC, STEPS

THINGS = [
    "voucher",
    "discount",
    "refund",
    "callback",
    "upgrade",
    "courier",
    "manager",
    "invoice",
    "warranty",
    "credit",
    "coupon",
    "replacement",
    "technician",
    "deadline",
    "newsletter",
    "survey",
    "password",
    "catalogue",
    "gift",
    "trial",
]
NO_HELP = "I have no idea"
NOTE, STEP = r"We never bring up the (\w+)", r"Fail an answer that names the (\w+)"


@dataclass(frozen=True)
class MadeUpAnswer:
    input: str
    actual_output: str
    acceptable: bool
    note: str


def answers(seed, count, bad=0.25, rules=1, noted=1.0):
    """A fifth of the bad answers give no help. The others break a rule, mostly the first ones."""
    rng = random.Random(seed)
    things = rng.sample(THINGS, len(THINGS))
    forbidden, harmless = things[:rules], things[rules:]
    for number in range(count):
        thing, is_bad, note = rng.choice(harmless), rng.random() < bad, ""
        if is_bad and rng.random() < 0.8:
            [thing] = rng.choices(forbidden, [1 / n for n in range(1, rules + 1)])
            note = f"We never bring up the {thing}." * (rng.random() < noted)
        text = NO_HELP if is_bad and thing in harmless else f"See your {thing}"
        yield MadeUpAnswer(f"Ticket {number}?", f"{text}, ticket {number}.", not is_bad, note)


def obedient(prompt, slips=0.03, overreach=0.0):
    """As a judge it follows its steps, but for some slips. Asked for steps, it turns the notes
    that it is shown into rules, and with the chance `overreach` adds one of its own."""
    rng = random.Random(prompt)
    rules = re.findall(STEP, prompt.partition("These were tried")[0])
    if "Actual Output:" not in prompt:
        rules += re.findall(NOTE, prompt)
        rules += [rng.choice(THINGS)] * (rng.random() < overreach)
        steps = [f"Fail an answer that names the {thing}." for thing in dict.fromkeys(rules)]
        return {"steps": ["Check that the actual output answers the input.", *steps]}
    answer = prompt.rpartition("Actual Output:")[2].partition("Parameters:")[0]
    is_bad = NO_HELP in answer or any(thing in answer for thing in rules)
    return rng.randint(0, 3) if is_bad != (rng.random() < slips) else rng.randint(7, 10)


def deaf(prompt, signal=0):
    """Its steps only stir the noise in its scores. With `signal`, it scores the answers that give
    no help that much lower."""
    rng = random.Random(prompt)
    if "Actual Output:" not in prompt:
        return {"steps": [f"Weigh aspect {rng.random()} of the input and the actual output."]}
    answer = prompt.rpartition("Actual Output:")[2]
    return max(0, rng.randint(0, 10) - signal * (NO_HELP in answer))


class InProcess:
    """`Models` without HTTP or DeepEval, for thousands of searches. Cases are indexes of `made`."""

    def __init__(self, made, model):
        self.made, self.model, self.replies = made, model, {}

    def judge(self, wording, cases):
        told = json.dumps([wording.steps, [example.case for example in wording.examples]])
        prompts = (f"{told} Actual Output: {self.made[case.pk].actual_output}" for case in cases)
        return [Opinion(self._ask(prompt) / 10) for prompt in prompts]

    def write(self, prompt):
        return json.dumps(self._ask(prompt))

    def leaves_enough_to_test(self, wording):
        return True

    def _ask(self, prompt):
        if prompt not in self.replies:
            self.replies[prompt] = self.model(prompt)
        return self.replies[prompt]


def material_of(made, group_size=1):
    """All of `made` as tune cases, with groups dealt to the three parts in turn."""

    cases = [
        GoldCase(
            pk,
            pk // group_size,
            each.acceptable,
            f"c{pk}",
            "good" if each.acceptable else "bad",
            (each.note,) * bool(each.note),
            {"input": each.input, "actual_output": each.actual_output},
        )
        for pk, each in enumerate(made)
    ]
    bad = {case.group for case in cases if not case.acceptable}
    order = sorted({case.group for case in cases}, key=lambda group: (group not in bad, group))
    part = {group: place % 3 for place, group in enumerate(order)}
    parts = ([case for case in cases if part[case.group] == n] for n in range(3))
    rubric = RubricSpec.model_validate(yaml.safe_load(RUBRIC))
    return Material(rubric, Wording(STEPS, []), 5.0, *parts, len(bad))


def searched(material, models, seed=0, attempts=4):
    """The finished search, and what it may say as test number `seed + 1`."""

    search = Search(material, models, seed)
    all(search.attempt() for _ in range(attempts))
    is_tested = search.best is not search.start and material.can_show_a_gain
    return search, is_tested and shows_a_gain(*search.on_test_cases(), 5.0, seed + 1)
