"""How a judge does on each model that it was tried on. Totals only, so it records no exposure."""

from collections.abc import Iterable, Mapping

from typing_extensions import TypedDict

from accounts.models import Project
from metrics.calibration.scored_gold import scored_golds_of
from metrics.diagnostics.other_models.trials import by_policy, with_a_model
from metrics.diagnostics.ranking import first_against_others, ranked
from metrics.diagnostics.spending import dollars_per_1000, seconds_a_case
from metrics.judge.models import Judge
from metrics.report.result import JudgeResult
from metrics.runs.models import Run
from metrics.stats.figures import Figure


class ModelRow(TypedDict):
    policy: str
    model: str
    judge: str  # the version or proposal that holds its scores
    in_use: bool
    threshold: float
    true_pass: int
    false_pass: int
    true_fail: int
    false_fail: int
    false_pass_rate: Figure
    false_fail_rate: Figure
    unscored: int
    to_score: int
    left_out: str
    dollars_per_1000: float | None  # null if the policy has no prices
    seconds_per_case: float | None  # the median
    run: int | None  # its latest
    running: bool
    stopped: str  # why that run left cases to score


class ModelsReport(TypedDict):
    judge: str
    rows: list[ModelRow]  # the lowest cost of errors first
    better: str | None  # the policy that is shown to be better than each of the others
    summary: str


def tried(project: Project, judges: Iterable[Judge]) -> list[ModelsReport]:
    """For each of these judges that has been tried on another model."""
    every = with_a_model(project)
    found = {judge: by_policy(judge, every) for judge in judges if judge.policy_id}
    return [models_report(judge, some) for judge, some in found.items() if len(some) > 1]


def models_report(judge: Judge, on: Mapping[str, Judge] | None = None) -> ModelsReport:
    """`on` has the judge by a policy's name. By default, those are all that it was tried on."""
    on = on or by_policy(judge, with_a_model(judge.project))
    names = {each: name for name, each in on.items()}
    in_order = ranked([JudgeResult(each) for each in scored_golds_of(list(names))])
    results = {names[each.judge]: each for each in sorted(in_order, key=_has_no_result)}
    rows = [_row(name, result, judge) for name, result in results.items()]
    better, summary = _finding(results, rows)
    return {"judge": str(judge), "rows": rows, "better": better, "summary": summary}


def _has_no_result(result: JudgeResult) -> bool:
    return not (result.counts.bad or result.counts.good or result.left_out["unscored"])


def _finding(results: dict[str, JudgeResult], rows: list[ModelRow]) -> tuple[str | None, str]:
    if running := [row["policy"] for row in rows if row["running"]]:
        return None, f"Still running: {', '.join(running)}. The comparison follows."
    if len(rows) < 2:
        return None, "It has not been tried on another model."
    measured = {name: each for name, each in results.items() if not _has_no_result(each)}
    lacking = [f"{name} has no result to compare." for name in results if name not in measured]
    if len(measured) < 2:
        return None, " ".join(lacking)
    better, said = first_against_others(measured)
    cost = next(iter(measured.values())).limits.false_pass_cost
    if len(measured) > 2 and better:
        others = " and ".join(list(measured)[1:])
        said = [f"{better} is better than {others} by more than chance explains."]
    elif len(measured) > 2:
        said.insert(0, "No model is shown to be better than all the others.")
    if better is None:
        said.append("Where the labels cannot tell two models apart, one may still be much worse.")
    said.append(f"A false pass counts as {cost:g} false fails, and a missing score as an error.")
    return None if lacking else better, " ".join([*said, *lacking])


def _row(name: str, result: JudgeResult, in_use: Judge) -> ModelRow:
    judge, counts, scored_gold = result.judge, result.counts, result.scored_gold
    sharing = judge.project.runs.filter(judge__hash=judge.hash, purpose="")
    run, to_score = sharing.order_by("number").last(), result.left_out["to_score"]
    has_stopped = run and to_score and run.state in (Run.State.STOPPED, Run.State.CANCELLED)
    open_cases = set(scored_gold.gold_set.tune)
    return {
        "policy": name,
        "model": judge.definition.model.name,
        "judge": str(judge),
        "in_use": judge == in_use,
        "threshold": result.threshold,
        "true_pass": counts.true_pass,
        "false_pass": counts.false_pass,
        "true_fail": counts.true_fail,
        "false_fail": counts.false_fail,
        "false_pass_rate": counts.false_pass_rate,
        "false_fail_rate": counts.false_fail_rate,
        "unscored": result.left_out["unscored"],
        "to_score": to_score,
        "left_out": result.not_counted,
        "dollars_per_1000": dollars_per_1000(judge, open_cases),
        "seconds_per_case": seconds_a_case(judge, open_cases),
        "run": run.number if run else None,
        "running": run is not None and run.state == Run.State.RUNNING,
        "stopped": (run.why or f"Run {run.number} was {run.state}.") if run and has_stopped else "",
    }
