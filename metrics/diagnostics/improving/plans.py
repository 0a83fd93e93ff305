"""Estimating an improvement's cost before any paid call."""

from collections import Counter

from typing_extensions import TypedDict

from goldsmith_core.chunks import chunks
from goldsmith_core.errors import Refused
from goldsmith_core.plurals import counted
from labeling.models.cases import Case
from metrics.diagnostics.improving.material import FEWEST_BAD_GROUPS, GoldCase, Material, Wording
from metrics.diagnostics.improving.search import BAD_SHOWN, GOOD_SHOWN, MOST_CHARACTERS
from metrics.diagnostics.improving.writing import PROMPT
from metrics.judge.briefing import briefing, quoted
from metrics.judge.definitions import define
from metrics.judge.engine.definition import JudgeDefinition
from metrics.judge.models import Judge, Policy
from metrics.judge.spec import JudgeSpec
from metrics.judge.tokens import BYTES_A_TOKEN, usual_tokens
from metrics.runs.scores import stored

WRITTEN_TOKENS = 600


class ImprovementPlan(TypedDict):
    learn: int  # cases
    choose: int
    test: int
    bad_groups: int
    can_show_a_gain: bool
    most_calls: int
    cost: float | None  # of that many calls
    least_budget: float | None  # for one attempt and the test
    summary: str


def plan_for(judge: Judge, material: Material, writer: Policy, attempts: int) -> ImprovementPlan:
    if not (material.learn and material.choose):
        raise Refused(
            f"Improving a judge needs people's verdicts on at least two groups of tune cases, "
            f"under {judge.rubric}. Label some first."
        )
    test = material.test if material.can_show_a_gain else []
    once = [*still_to_score(judge, [*material.learn, *material.choose, *test]), *test]
    # An attempt tries new steps with and without examples, and finds the errors of each.
    each = [*material.choose, *material.choose, *material.learn, *material.learn]
    prices = [
        price_of(judge, material.start, cases) for cases in (once, material.choose, material.learn)
    ]
    writing = writer.price_of(_tokens_read(material), WRITTEN_TOKENS)
    cost = least = None
    if writing is not None and None not in prices:
        fixed, choose, learn = (price or 0 for price in prices)
        cost = round(fixed + attempts * (2 * choose + 2 * learn + writing), 6)
        least = round(fixed + choose + writing, 6)
    plan: ImprovementPlan = {
        "learn": len(material.learn),
        "choose": len(material.choose),
        "test": len(test),
        "bad_groups": material.bad_groups,
        "can_show_a_gain": material.can_show_a_gain,
        "most_calls": len(once) + attempts * (len(each) + 1),
        "cost": cost,
        "least_budget": least,
        "summary": "",
    }
    plan["summary"] = _summary(plan)
    return plan


def spec_of(judge: Judge, wording: Wording) -> JudgeSpec:
    return judge.spec.model_copy(update={"steps": wording.steps, "examples": wording.examples})


def definition_of(judge: Judge, wording: Wording) -> JudgeDefinition:
    """What the judge's next version would be, with this wording."""
    if (spec := spec_of(judge, wording)) == judge.spec:
        return judge.definition
    assert judge.policy
    told = [step.text for step in briefing(spec, judge.rubric)]
    return define(spec, judge.rubric.spec, judge.policy, told)


def still_to_score(judge: Judge, cases: list[GoldCase]) -> list[GoldCase]:
    decided = set(stored(judge).filter(repeat=1).values_list("case", flat=True).iterator())
    return [case for case in cases if case.pk not in decided]


def price_of(judge: Judge, wording: Wording, cases: list[GoldCase]) -> float | None:
    assert judge.policy
    definition, times = definition_of(judge, wording), Counter(case.pk for case in cases)
    read = written = 0
    for chunk in chunks(times):
        for pk, content in (
            Case.objects.filter(pk__in=chunk).values_list("pk", "content").iterator()
        ):
            tokens = usual_tokens(definition, content)
            read, written = read + times[pk] * tokens[0], written + times[pk] * tokens[1]
    return judge.policy.price_of(read, written)


def dollars(amount: float) -> str:
    return f"${amount:,.{2 if amount >= 0.01 or not amount else 4}f}"


def too_few_to_show_a_gain(bad_groups: int) -> str:
    if bad_groups >= FEWEST_BAD_GROUPS:
        return "No gain can be shown, because a judge's scores picked all the labelled tune cases."
    return (
        f"Showing a gain takes {FEWEST_BAD_GROUPS} bad answers with different inputs on tune, and "
        f"there {'is' if bad_groups == 1 else 'are'} {bad_groups}."
    )


def _tokens_read(material: Material) -> float:
    usual = sum(len(quoted([c.content, c.notes])) for c in material.learn) / len(material.learn)
    cases = min((BAD_SHOWN + GOOD_SHOWN) * (usual + 400), MOST_CHARACTERS)
    return (len(PROMPT) + len(quoted(material.start.steps)) + cases) / BYTES_A_TOKEN


def _summary(plan: ImprovementPlan) -> str:
    price = "" if plan["cost"] is None else f", or {dollars(plan['cost'])}"
    learn = f"It learns from {counted(plan['learn'], 'case')}"
    uses = (
        f"{learn} and chooses on {plan['choose']:,}. {too_few_to_show_a_gain(plan['bad_groups'])}"
    )
    if plan["can_show_a_gain"]:
        uses = f"{learn}, chooses on {plan['choose']:,} and tests the result on {plan['test']:,}."
    return f"{uses} It takes up to about {counted(plan['most_calls'], 'call')}{price}."
