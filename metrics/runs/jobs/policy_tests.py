"""Testing a policy: real GEval calls on a made-up case, which find out what the endpoint takes."""

import re

from metrics.judge.definitions import DEEPEVAL
from metrics.judge.engine.connection import Connection
from metrics.judge.engine.decide import decide
from metrics.judge.engine.decision import JudgeDecision
from metrics.judge.engine.definition import JudgeDefinition, Model, Sends
from metrics.judge.engine.failures import ErrorCause, Unscored
from metrics.judge.model_names import MOST_LOGPROBS, listing
from metrics.judge.models import Policy
from metrics.judge.policies import look_up_prices
from metrics.judge.sample_case import made_up_case
from metrics.runs.jobs.model_calls import connected, failed_call
from metrics.runs.jobs.sending import PolicyTestResult

# Servers differ in how they turn down a setting that they do not know.
PERHAPS_A_SETTING = {
    ErrorCause.UNSUPPORTED,
    ErrorCause.REJECTED,
    ErrorCause.SERVER_ERROR,
    ErrorCause.UNKNOWN_MODEL,
}
NAMED_BY = {
    "top_logprobs": "log.?probs",
    "structured": "response_format|schema|output_config|structured",
    "temperature": "temperature",
}


def try_policy(policy: Policy) -> PolicyTestResult:
    """Stores what the endpoint takes. Judges that have scores go on sending what they sent."""
    look_up_prices(policy)
    model = policy.as_model()
    before = Connection(model).sends
    # Try extra settings only for an unused policy whose model DeepEval does not list. Otherwise
    # only drop refused settings, so that adding the same judge again makes no new version.
    explore = not policy.judges.exists() and listing(model) is None
    sends = _most(model, before) if explore else before
    refusals = PERHAPS_A_SETTING if explore else {ErrorCause.UNSUPPORTED}
    decision = _ask(policy, model if sends == before else _sending(model, sends))
    while decision.cause in refusals and (fewer := _without_refused(sends, decision.reason)):
        sends = fewer
        decision = _ask(policy, _sending(model, sends), follows=True)
    if explore and not decision.has_logprobs:
        sends = sends.model_copy(update={"top_logprobs": 0})
    if decision.calls and sends != before:
        # Unless the operator has replaced the policy meanwhile.
        same = Policy.objects.filter(pk=policy.pk, model=policy.model, base_url=policy.base_url)
        same.update(sends=sends.model_dump())
    if decision.cause:
        raise failed_call(policy, Unscored(decision.cause, decision.reason))
    return _report(policy, decision, sends)


def _most(model: Model, usual: Sends) -> Sends:
    logprobs = MOST_LOGPROBS.get(model.provider, 0)
    return Sends(temperature=usual.temperature, top_logprobs=logprobs, structured=True)


def _sending(model: Model, sends: Sends) -> Model:
    return model.model_copy(update={"sends": sends})


def _without_refused(sends: Sends, message: str) -> Sends | None:
    """Leaves out the setting that the message names, or else the one that matters least."""
    sent = [name for name in NAMED_BY if getattr(sends, name)]
    named = [name for name in sent if re.search(NAMED_BY[name], message, re.IGNORECASE)]
    if not sent:
        return None
    if named[:1] == ["top_logprobs"] and sends.top_logprobs > 5:
        return sends.model_copy(update={"top_logprobs": 5})
    return Sends.model_validate(sends.model_dump() | {(named or sent)[0]: 0})


def _ask(policy: Policy, model: Model, follows: bool = False) -> JudgeDecision:
    definition = JudgeDefinition(
        name="trial",
        model=model,
        fields=["input", "actual_output"],
        steps=["Check that the actual output answers the input correctly."],
        deepeval=DEEPEVAL,
    )
    case = made_up_case(definition)
    return connected(policy, lambda made: decide(definition, made, case), model, follows)


def _report(policy: Policy, decision: JudgeDecision, sends: Sends) -> PolicyTestResult:
    assert decision.score is not None
    is_right = decision.score > 0.5
    scored = (
        f"{decision.model or 'the model'} scored a right answer {decision.score:g} in "
        f"{decision.seconds:.1f} s"
    )
    finding = f"The model {policy.name} works: {scored}."
    if not is_right:
        finding = (
            f"The model {policy.name} answered, but judged wrongly: {scored}, on a "
            "scale from 0 to 1. It may be too weak to be a judge."
        )
    settings = {
        f"the temperature {policy.temperature:g}": sends.temperature,
        "a schema for the reply": sends.structured,
        "a request for log probabilities": sends.top_logprobs,
    }
    sent = ["the prompt", *(words for words, is_sent in settings.items() if is_sent)]
    listed = " and ".join(filter(None, [", ".join(sent[:-1]), sent[-1]]))
    if not sends.temperature:
        listed += ", but no temperature"
    return {
        "score": decision.score,
        "judged_rightly": is_right,
        "model": decision.model,
        "seconds": round(decision.seconds, 2),
        "sends": sends.model_dump(),
        "summary": f"{finding} New judges send {listed}.",
    }
