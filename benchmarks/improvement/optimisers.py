"""Goldsmith's search, the `gepa` package and DeepEval's GEPA, on the same simulated tasks.

Five rules are to be found, six notes in ten name theirs, and three rewrites in ten add a wrong
rule. Each gets the same cases and the same writing model. `gepa` may make as many calls as
Goldsmith's search made; DeepEval's has no such limit. It is slow, and gets a fifth of the trials.
"""

import json
import re
from functools import partial
from statistics import mean, stdev
from types import SimpleNamespace
from typing import Any

import gepa

import metrics.judge.engine  # noqa: F401  (it switches DeepEval's telemetry off)

# isort: split
from deepeval.dataset import Golden
from deepeval.metrics import BaseMetric
from deepeval.models import DeepEvalBaseLLM
from deepeval.optimizer import PromptOptimizer
from deepeval.optimizer.algorithms import GEPA
from deepeval.optimizer.configs import AsyncConfig, DisplayConfig
from deepeval.prompt import Prompt

from benchmarks.improvement.claims import UNSEEN, unseen_cost
from metrics.diagnostics.improving.material import GoldCase, Material, Opinion, Wording
from metrics.diagnostics.improving.search import Search
from metrics.diagnostics.improving.writing import rewrite_prompt
from tests.house_rules import InProcess, answers, material_of, obedient

MODEL, LINE = partial(obedient, overreach=0.3), 0.5


def worth(case: GoldCase, opinion: Opinion) -> float:
    """1 for a right verdict, less the error's share of the dearest error."""
    is_right = ((opinion.score or 0) >= LINE) == case.acceptable
    return 1.0 if is_right else 0.8 * case.acceptable


def ours(material: Material, models: InProcess, calls: int) -> Wording:
    search = Search(material, models)
    all(search.attempt() for _ in range(4))
    return search.best.wording


def with_gepa(material: Material, models: InProcess, calls: int, batch: int = 3) -> Wording:
    def wording(candidate: dict[str, str]) -> Wording:
        return Wording(json.loads(candidate["steps"]), [])

    def evaluate(
        cases: list[GoldCase], candidate: dict[str, str], capture_traces: bool = False
    ) -> Any:
        opinions = models.judge(wording(candidate), cases)
        pairs = list(zip(cases, opinions, strict=True))
        return gepa.EvaluationBatch(opinions, [worth(*pair) for pair in pairs], pairs)

    def propose(candidate: dict[str, str], shown: Any, parts: list[str]) -> dict[str, str]:
        cases = {each["case"]: each["opinion"] for each in shown["steps"]}
        prompt = rewrite_prompt(material.rubric, 5, wording(candidate), cases, [])
        return {"steps": json.dumps(json.loads(models.write(prompt))["steps"])}

    adapter = SimpleNamespace(
        evaluate=evaluate,
        propose_new_texts=propose,
        make_reflective_dataset=lambda candidate, done, parts: {
            "steps": [{"case": case, "opinion": opinion} for case, opinion in done.trajectories]
        },
    )
    found = gepa.optimize(
        {"steps": json.dumps(material.start.steps)},
        material.learn,
        material.choose,
        adapter,
        reflection_minibatch_size=batch,
        max_metric_calls=10 * calls,  # it counts repeats, which cost nothing here
        stop_callbacks=lambda state: len(models.replies) >= calls,
        logger=SimpleNamespace(log=lambda message: None),
    )
    return wording(found.best_candidate)


def with_deepeval(material: Material, models: InProcess, calls: int) -> Wording:
    cases = {str(case.pk): case for case in [*material.learn, *material.choose]}

    class AgreesWithGold(BaseMetric):
        threshold = 1.0

        def measure(self, test_case: Any, *args: Any, **options: Any) -> float:
            case = cases[test_case.input]
            self.score = worth(case, Opinion(float(test_case.actual_output)))
            self.reason, self.success = " ".join(case.notes), self.score == 1
            return self.score

        async def a_measure(self, test_case: Any, *args: Any, **options: Any) -> float:
            return self.measure(test_case)

        def is_successful(self) -> bool:
            return self.success

    class WritingModel(DeepEvalBaseLLM):
        def load_model(self) -> None: ...

        def get_model_name(self) -> str:
            return "simulated"

        def generate(self, prompt: str, schema: Any) -> Any:
            steps = json.loads(models.write(prompt.replace("Actual Output:", "")))["steps"]
            notes = " ".join(re.findall(r"We never bring up the \w+", prompt))
            texts = dict.fromkeys(schema.model_fields, notes or "None.")
            return schema(**texts | {"revised_prompt": "\n".join(steps)})

        async def a_generate(self, prompt: str, schema: Any) -> Any:
            return self.generate(prompt, schema)

    def scored(prompt: Any, golden: Any) -> str:
        wording = Wording(prompt.text_template.splitlines(), [])
        return str(models.judge(wording, [cases[golden.input]])[0].score)

    writer = WritingModel()
    algorithm = GEPA(
        iterations=20,
        minibatch_size=30,
        pareto_size=len(material.choose),
        random_seed=0,
        reflection_model=writer,
        mutation_model=writer,
    )
    quiet = AsyncConfig(run_async=False), DisplayConfig(show_indicator=False)
    optimiser = PromptOptimizer(scored, [AgreesWithGold()], writer, algorithm, *quiet)
    start = Prompt(text_template="\n".join(material.start.steps))
    best = optimiser.optimize(start, [Golden(input=key) for key in cases])
    return Wording(best.text_template.splitlines(), [])


OPTIMISERS = {
    "Goldsmith": ours,
    "none": lambda material, models, calls: material.start,
    "gepa, batches of 3": with_gepa,
    "gepa, batches of 30": partial(with_gepa, batch=30),
    "DeepEval, batches of 30": with_deepeval,
}


def main(trials: int) -> None:
    for count, bad in [(150, 0.25), (450, 0.08)]:
        print(
            f"{count} tune cases, {bad:.0%} bad, {trials} trials: cost per unseen case, and calls"
        )
        budgets: dict[int, int] = {}
        for name, optimise in OPTIMISERS.items():
            costs, calls, rewrites = [], [], []
            for seed in range(trials // 5 if optimise is with_deepeval else trials):
                made = list(answers(seed, count + UNSEEN, bad=bad, rules=5, noted=0.6))
                models = InProcess(made, MODEL)
                wording = optimise(material_of(made[:count]), models, budgets.get(seed, 0))
                budgets.setdefault(seed, len(models.replies))
                costs.append(unseen_cost(made, MODEL, wording, LINE))
                calls.append(len(models.replies))
                rewrites.append(sum(isinstance(each, dict) for each in models.replies.values()))
            cost = f"{mean(costs):.3f} ± {2 * stdev(costs) / len(costs) ** 0.5:.3f}"
            print(
                f"  {name:24} {cost}  {mean(calls):5.0f} calls, {mean(rewrites):.0f} to rewrite",
                flush=True,
            )
