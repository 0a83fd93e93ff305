"""What a run has cost, as far as that can be said without opening a sealed decision.

A veto is free and a long reason is dear, so a hidden decision's tokens hint at its score. Each is
counted as the average of the open ones.
"""

from itertools import chain
from typing import Any

from metrics.calibration.scores.run_plans import usage
from metrics.calibration.scores.visibility import hidden_cases
from metrics.diagnostics.models import Probe
from metrics.diagnostics.pairs import hidden_copies
from metrics.judge.models import Run
from metrics.runs.progress import describe_run


def full_report(run: Run) -> dict[str, Any]:
    return describe_run(run) | spending(run)


def spending(run: Run) -> dict[str, Any]:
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
    if not shown:
        return {"input_tokens": None, "output_tokens": None, "cost": None, "spending": ""}
    scale = everything / shown
    cost = None if dollars is None else round(dollars * scale, 6)
    sentence = f"It has used {'about ' * (scale > 1)}{usage(read * scale, written * scale, cost)}."
    if scale > 1:
        sentence += " Hidden decisions are counted at the average of the open ones."
    return {
        "input_tokens": round(read * scale),
        "output_tokens": round(written * scale),
        "cost": cost,
        "spending": sentence,
    }
