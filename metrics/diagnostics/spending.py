"""What a run has cost, without revealing anything about hidden scores.

A veto uses no tokens and a long reason uses many, so a decision's tokens hint at its score. The
total therefore assumes that each hidden decision cost as much as the average visible one.
"""

from itertools import chain
from statistics import median

from typing_extensions import TypedDict

from metrics.calibration.scores.run_plans import usage
from metrics.calibration.scores.visibility import hidden_cases
from metrics.diagnostics.models import Probe
from metrics.diagnostics.pairs import hidden_copies
from metrics.judge.models import Judge
from metrics.runs.models import Run
from metrics.runs.progress import RunProgress, describe_run
from metrics.runs.scores import calls_each, scorers, stored


class RunSpending(TypedDict):
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    spending: str


class RunReport(RunProgress, RunSpending):
    pass


def full_report(run: Run) -> RunReport:
    return {**describe_run(run), **spending(run)}


def spending(run: Run) -> RunSpending:
    hidden = hidden_cases(run.judge.rubric)
    copies = hidden_copies(run.judge, hidden) if run.purpose == "pairs" else set()
    if run.purpose == "probes":
        probes = Probe.objects.filter(case__project=run.project).values_list("case", "copy")
        copies = {copy for case, copy in probes if case in hidden}
    columns = ("case", "copy", "input_tokens", "output_tokens", "cost")
    paid_faults = run.faults.filter(input_tokens__gt=0)
    rows = chain(
        *(
            each.order_by("id").values_list(*columns).iterator()
            for each in (run.scores.all(), paid_faults)
        )
    )
    everything = shown = read = written = 0
    dollars: float | None = 0
    for case, copy, input_tokens, output_tokens, cost in rows:
        everything += 1
        if case not in hidden and copy not in copies:
            shown, read, written = shown + 1, read + input_tokens, written + output_tokens
            dollars = None if dollars is None or cost is None else dollars + cost
    if not shown or run.judge.kind == run.judge.Kind.FUNCTION:
        return {"input_tokens": None, "output_tokens": None, "cost": None, "spending": ""}
    scale = everything / shown
    cost = None if dollars is None else round(dollars * scale, 6)
    sentence = f"It has used {'about ' * (scale > 1)}{usage(read * scale, written * scale, cost)}."
    if scale > 1:
        sentence += " This assumes that a case with a hidden score cost as much as the others."
    return {
        "input_tokens": round(read * scale),
        "output_tokens": round(written * scale),
        "cost": cost,
        "spending": sentence,
    }


def dollars_per_1000(judge: Judge, open_cases: set[int]) -> float | None:
    """From open cases alone. Reported tokens go at today's prices, which may be newer."""
    rows = (
        stored(judge).filter(repeat=1).values_list("case", "input_tokens", "output_tokens", "cost")
    )
    costs = [
        judge.policy.price_of(read, written) if judge.policy and read + written else paid
        for case, read, written, paid in rows.iterator()
        if case in open_cases
    ]
    if not costs or None in costs:
        return None
    calls = len(scorers(judge)) * calls_each(judge)
    return round(1000 * calls * sum(cost or 0 for cost in costs) / len(costs), 4)


def seconds_a_case(judge: Judge, open_cases: set[int]) -> float | None:
    """The median, from open cases alone."""
    rows = stored(judge).filter(repeat=1, seconds__gt=0).values_list("case", "seconds")
    seconds = [taken for case, taken in rows.iterator() if case in open_cases]
    return round(median(seconds), 3) if seconds else None
