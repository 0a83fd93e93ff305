"""judge.json (the "plan"): the judge as data, and its verdicts. It holds no sealed score."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from goldens.batches.regressions import misjudged
from goldens.release_folder.goldens_on_disk import GoldensOnDisk
from goldens.releases.options import ReleaseOptions
from goldens.runtime.application import input_key
from goldens.runtime.comparisons import could_alarm
from goldsmith_core.errors import Refused
from labeling.cases.content import lacking
from metrics.calibration.models import Calibration
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.judge.engine.hashing import digest
from metrics.judge.engine.reading import passes
from metrics.judge.models import Judge
from metrics.judge.policies import key_variable
from metrics.runs.scores import calls_each, repeats_of, scorers, scores_of

ALWAYS_ANSWERED = ("actual_output", "tools_called")


def plan_of(
    calibration: Calibration,
    scored_gold: ScoredGoldSet,
    goldens: GoldensOnDisk,
    terms: ReleaseOptions,
    regressions: Collection[int] = (),
) -> dict[str, Any]:
    judge, sealed = calibration.judge, _held_out_total(calibration)
    panel = judge.spec.panel if judge.kind == Judge.Kind.PANEL else None
    plan: dict[str, Any] = {
        "threshold": calibration.threshold,
        "on_judge_error": terms.on_judge_error,
        "judge_errors": _judge_errors(calibration),
        "members": _members(judge),
        "calls_each": calls_each(judge),
        "aggregate": panel.aggregate if panel else "median",
        "stated_baseline": terms.baseline,
        "held_out": sealed,
        "needs": _needed_fields(scored_gold),
        "questions": _questions(calibration, scored_gold, goldens, terms, bool(sealed["of"])),
        "tune": _tune(calibration, scored_gold, goldens),
    }
    if terms.merge_size:
        _fill_subset(plan["questions"], terms.merge_size, named=bool(terms.merge_gate))
    _check_subset(plan, terms)
    if regressions:
        kinds = {c: misjudged(scored_gold, calibration.threshold, c) for c in sorted(regressions)}
        _add_regressions(plan["questions"], goldens, kinds)
    return plan


def _add_regressions(
    questions: list[dict[str, Any]], goldens: GoldensOnDisk, kinds: dict[int, str | None]
) -> None:
    """Mark these cases' inputs, and ask them at each merge. One input has one question."""
    inputs = {g["name"]: input_key(g) for g in goldens if "input" in g or "turns" in g}
    wanted = {
        inputs.get(name): {"name": name, "misjudged": kinds[case_id]}
        # Of two cases with one input, the one that can fail the test wins.
        for case_id in sorted(kinds, key=lambda case_id: kinds[case_id] != "false_fail")
        if (name := goldens.names.get(case_id))
    }
    for question in questions:
        if case := wanted.get(inputs[question["golden"]]):
            question |= {"merge_gate": True, "regression": case}


def _needed_fields(scored_gold: ScoredGoldSet) -> list[str]:
    """A golden that lacks one of these would be a judge error in every run."""
    fields = scored_gold.gold_set.rubric.spec.required_fields
    asked = "turns" if "turns" in fields else "input"
    return lacking(
        {}, [name for name in dict.fromkeys([asked, *fields]) if name not in ALWAYS_ANSWERED]
    )


def _fill_subset(questions: list[dict[str, Any]], size: int, *, named: bool) -> None:
    """Fill the merge-gate subset up to `size`, taking inputs that have a baseline first.

    Ordering by hash is independent of the scores, and mostly stable between releases.
    """
    for question in questions:
        question["merge_gate"] = question["must_pass"] or (named and question["merge_gate"])
    rest = [question for question in questions if not question["merge_gate"]]
    rest.sort(key=lambda q: (not (q["of"] or q["held_out"]), digest(q["golden"])))
    for question in rest[: max(size - (len(questions) - len(rest)), 0)]:
        question["merge_gate"] = True


def _check_subset(plan: dict[str, Any], terms: ReleaseOptions) -> None:
    asked = [question for question in plan["questions"] if question["merge_gate"]]
    is_subset = terms.merge_gate or terms.merge_size
    by_rate = is_subset and not all(question["must_pass"] for question in asked)
    if by_rate and not could_alarm(plan, (question["golden"] for question in asked)):
        raise Refused(
            "The merge-gate subset is too small: if every answer failed, chance could still "
            "explain it. Take more inputs (at least four that pass), or mark them all "
            "must-pass."
        )


def baseline_of(plan: dict[str, Any]) -> float | None:
    """The pass rate that an unchanged application is expected to have."""
    if plan["stated_baseline"] is not None:
        return float(plan["stated_baseline"])
    known = (plan["held_out"] if q["held_out"] else q for q in plan["questions"])
    rates = [each["passed"] / each["of"] for each in known if each["of"]]
    return round(sum(rates) / len(rates), 4) if rates else None


def _members(judge: Judge) -> list[dict[str, Any]]:
    """The judges that the generated test calls. Empty if any of the scores were imported."""
    limits = ("concurrency", "per_minute", "timeout", "input_price", "output_price")
    members = [
        {"definition": each.definition.model_dump(mode="json")}
        | {"key_env": key_variable(each)}
        | {name: getattr(each.policy, name) for name in limits}
        for each in scorers(judge)
        if each.policy
    ]
    return members if len(members) == len(scorers(judge)) else []


def _judge_errors(calibration: Calibration) -> dict[str, int]:
    """How often the judge gave no score in its calibration."""
    splits = [calibration.tune, *([calibration.held_out.totals] if calibration.held_out else [])]
    outcomes = ("true_pass", "false_pass", "true_fail", "false_fail", "unscored")
    return {
        "unscored": sum(totals["unscored"] for totals in splits),
        "of": sum(totals[name] for totals in splits for name in outcomes),
    }


def _held_out_total(calibration: Calibration) -> dict[str, int]:
    check = calibration.held_out  # one that missed its limits may be at another threshold
    if check is None or check.threshold != calibration.threshold:
        return {"passed": 0, "of": 0}
    totals = check.totals
    passed = totals["true_pass"] + totals["false_pass"]
    return {"passed": passed, "of": passed + totals["true_fail"] + totals["false_fail"]}


def _questions(
    calibration: Calibration,
    scored_gold: ScoredGoldSet,
    goldens: GoldensOnDisk,
    terms: ReleaseOptions,
    checked: bool,
) -> list[dict[str, Any]]:
    """One question per distinct input, however many answers to it were labelled."""
    must_pass, subset = set(terms.must_pass), set(terms.merge_gate)
    if unknown := sorted((must_pass | subset) - set(goldens.names.values())):
        raise Refused(
            f"{unknown[0]} is not among the goldens: it has no gold, or is no case's id. "
            "Name the must-pass and merge-gate cases again without it. They default to the last "
            "release's."
        )
    needed, alike = _needed_fields(scored_gold), defaultdict(list)
    for case_id, golden in goldens.by_case():
        if not (missing := lacking(golden, needed)):
            alike[input_key(golden)].append(case_id)
        elif golden["name"] in must_pass or golden["name"] in subset:
            raise Refused(f"{golden['name']} has no {missing[0]}, so the judge cannot score it.")
    in_the_check, questions = set(scored_gold.gold_set.held_out) if checked else set(), []
    for ids in alike.values():
        names = [goldens.names[case_id] for case_id in ids]
        scores = [scored_gold.scores[case_id] for case_id in ids if case_id in scored_gold.scores]
        if subset.intersection(names) and not scores and terms.baseline is None:
            raise Refused(
                f"{min(subset.intersection(names))} has no visible score to compare with, so it "
                "cannot be in the merge-gate subset. Take scored cases from tune."
            )
        marked = [name for name in names if name in must_pass]
        held_out = not scores and not in_the_check.isdisjoint(ids)
        questions.append(
            {
                "golden": (marked or names)[0],
                "passed": sum(passes(score, calibration.threshold) for score in scores),
                "of": len(scores),
                "held_out": held_out,
                "must_pass": bool(marked),
                "merge_gate": not subset or bool(marked or subset.intersection(names)),
            }
        )
    return questions


def _tune(
    calibration: Calibration, scored_gold: ScoredGoldSet, goldens: GoldensOnDisk
) -> list[dict[str, Any]]:
    judge = calibration.judge
    repeats = [scores_of(judge, repeat).scored for repeat in range(1, repeats_of(judge) + 1)]
    rows = []
    for case_id in scored_gold.gold_set.tune:
        acceptable = scored_gold.gold_set.gold[case_id].acceptable
        scores = [scored[case_id] for scored in repeats if case_id in scored]
        if scores and case_id in goldens.names:
            agreed = sum(passes(score, calibration.threshold) == acceptable for score in scores)
            name = goldens.names[case_id]
            rows.append(
                {"golden": name, "acceptable": acceptable, "agreed": agreed, "of": len(scores)}
            )
    return rows
