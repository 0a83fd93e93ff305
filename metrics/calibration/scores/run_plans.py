"""Which cases a run would take and what it would cost, said before any paid call."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from django.db.models import Q
from typing_extensions import TypedDict

from accounts.models import User
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling.models.cases import Split
from labeling.review.case_reviews import reviews_under
from metrics.judge.engine.decision import is_silent, missing_fields
from metrics.judge.lint import lint_cases
from metrics.judge.models import Judge
from metrics.judge.tokens import calls_of, usual_tokens
from metrics.runs import runs
from metrics.runs.models import Run
from metrics.runs.renewal import can_be_renewed
from metrics.runs.scores import scorers, stored

NAMED_CASES = 20
LARGEST_SAMPLE = 1_000_000


class RunPlan(TypedDict):
    cases: int
    calls: int
    cached: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    lacking: dict[str, list[str]]  # for each case, the fields that it lacks
    summary: str
    warnings: list[str]


def scope_for(
    judge: Judge,
    *,
    repeats: int = 1,
    batch: str | None = None,
    split: str = "",
    labelled: bool = False,
    sample: int | None = None,
) -> runs.Scope:
    """`labelled` takes the cases that have a label under the judge's rubric, whatever it says.

    A sample is in the order of the contents' hashes. So every judge gets the same one, and a
    larger sample holds each smaller one.
    """
    scope = runs.Scope(repeats, batch, split)
    if not labelled and sample is None:
        return scope
    if sample is not None and not 1 <= sample <= LARGEST_SAMPLE:
        raise Refused(f"A sample has 1 to {LARGEST_SAMPLE:,} cases, not {sample}.")
    cases, name = runs.cases_in(judge.project, scope).filter(erased_at=None), "cases"
    if labelled:
        reviews = reviews_under(judge.rubric).filter(Q(revision__gt=0) | Q(current_ruling__gt=0))
        cases, name = cases.filter(pk__in=reviews.values("case")), "labelled cases"
        if not cases.exists():
            none = "None of these cases" if split or batch is not None else "No case"
            raise Refused(f"{none} has a label under {judge.rubric} yet.")
    if sample is not None:
        cases, name = cases.order_by("digest", "pk")[:sample], f"a sample of {sample:,} {name}"
    return replace(scope, subset=runs.Subset(name, cases))


def try_on_labelled(judge: Judge, actor: User | None = None) -> Run:
    """The cheapest run that shows how a version does."""
    return runs.start_run(judge, actor, scope=scope_for(judge, split=Split.TUNE, labelled=True))


def plan_run(judge: Judge, scope: runs.Scope) -> RunPlan:
    if not (renewing := can_be_renewed(judge)):
        runs.check_runnable(judge)
    cases = runs.cases_in(judge.project, scope).order_by("id").values_list("id", "key", "content")
    planned = plan(judge, cases.iterator(), scope.repeats, "case")
    # Cases may have come in since the judge was linted.
    written = [scorer for scorer in scorers(judge) if scorer.built]
    findings = [f["message"] for each in written for f in lint_cases(each.spec, each.rubric)]
    if renewing:
        findings.append(
            f"The model of {judge.slug} has changed, so a new version of it will be run."
        )
    planned["warnings"] += dict.fromkeys(findings)
    return planned


def plan(
    judge: Judge, subjects: Iterable[tuple[int | None, str, Any]], repeats: int, of: str
) -> RunPlan:
    """Estimate calls and cost. Vetoes are ignored, or the count would reveal sealed failures."""
    asked = Counter(scorer for scorer, _ in runs.turns_of(judge, repeats))
    reusable = {scorer: _reusable(scorer, times, of) for scorer, times in asked.items()}
    tally: Counter[str] = Counter()
    tokens: dict[Judge, list[int]] = {scorer: [0, 0] for scorer in asked}
    lacking: dict[str, list[str]] = {}
    for pk, key, content in subjects:
        tally["cases"] += 1
        for scorer, times in asked.items():
            if missing := missing_fields(scorer.definition.fields, content):
                lacking[key] = missing
                continue
            needed = times - reusable[scorer][pk]
            tally["cached"] += times - needed
            if is_silent(scorer.definition.fields, content):
                continue
            tally["calls"] += needed * calls_of(scorer.definition)
            for side, count in enumerate(usual_tokens(scorer.definition, content)):
                tokens[scorer][side] += needed * count
    return _described(tally, tokens, lacking)


def usage(read: float, written: float, cost: float | None) -> str:
    tokens = f"{read:,.0f} tokens read and {written:,.0f} written"
    if cost is None:
        return f"{tokens} (the model has no prices)"
    return f"${cost:,.{2 if cost >= 0.01 or not cost else 4}f}, for {tokens}"


def _reusable(scorer: Judge, times: int, of: str) -> Counter[int | None]:
    scores = stored(scorer).filter(repeat__lte=times, **{f"{of}__isnull": False})
    return Counter(scores.values_list(of, flat=True).iterator())


def _described(
    tally: Counter[str], tokens: dict[Judge, list[int]], lacking: dict[str, list[str]]
) -> RunPlan:
    read, written = (sum(each[side] for each in tokens.values()) for side in (0, 1))
    prices = [scorer.policy and scorer.policy.price_of(*used) for scorer, used in tokens.items()]
    cost = None if None in prices else round(sum(price or 0 for price in prices), 6)
    summary = f"It takes {counted(tally['calls'], 'call')}: about {usage(read, written, cost)}."
    if not written:
        summary = f"It takes {counted(tally['calls'], 'call')} of a function, at an unknown cost."
    if not tally["calls"]:
        summary = "It needs no call."
    if tally["cached"]:
        summary += f" It reuses {counted(tally['cached'], 'stored decision')}."
    named = dict(list(lacking.items())[:NAMED_CASES])
    return {
        "cases": tally["cases"],
        "calls": tally["calls"],
        "cached": tally["cached"],
        "input_tokens": read,
        "output_tokens": written,
        "cost": cost,
        "lacking": lacking,
        "summary": summary,
        "warnings": [_lacking(named, len(lacking))] if lacking else [],
    }


def _lacking(named: dict[str, list[str]], count: int) -> str:
    listed = ", ".join(f"{key} (no {', '.join(fields)})" for key, fields in named.items())
    rest = f" and {count - len(named):,} more" if count > len(named) else ""
    return f"{counted(count, 'case')} will be unscored for lack of a field: {listed}{rest}."
