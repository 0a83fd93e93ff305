"""Mistakes in a judge that can be seen without calling it."""

import re
from collections import Counter
from collections.abc import Iterator

from typing_extensions import TypedDict

from goldsmith_core.plurals import counted
from labeling.models.rubrics import Rubric
from labeling.rubrics.spec import RubricSpec
from metrics.judge.engine.prompts import field_named, placeholders
from metrics.judge.models import Policy
from metrics.judge.spec import JudgeSpec

# Words that can only mean the field, and other words by which a step may use it.
NAMES = {
    "input": "input",
    "actual_output": "actual[ _]output",
    "expected_output": "expected[ _](output|answer)|reference answer|ground truth",
    "context": "(the|given|provided) context",
    "retrieval_context": "retrieval[ _]context|retrieved",
    "tools_called": "tools[ _]called|tool calls?",
    "expected_tools": "expected[ _]tools?",
}
ALSO = {
    "input": "question|request|query|prompt|asks?|source",
    "actual_output": "(?<!expected[ _])(output|answer)|reply|response|summary",
    "expected_output": "reference",
    "context": "(?<!retrieval[ _])context",
    "retrieval_context": "context|passages?|documents?",
    "tools_called": "tools?",
}
QUALITIES = {
    "tone": "polite(ness)?|friendly|rude|courteous|empath\\w+",
    "length": "concise(ness)?|verbose|verbosity|brief|brevity|wordy|too (long|short)",
    "formatting": "format|formatted|markdown",
    "grammar": "grammatical|spelling|typos?",
}
SETS_ASIDE = r"ignor\w+|disregard\w*|regardless|irrespective|no matter|never|not|\w+n['’]t"
VERDICT = re.compile(
    r"\b(the|this) (actual )?(answer|reply|response|output|summary) (is|was|should be) "
    r"(not )?(\w*correct|wrong|right|good|bad|\w*acceptable|\w*accurate|rejected|accepted)\b"
    r"|\b(verdict|grade|rating)\s*[:=]|^\W*(pass|fail|\w*correct|\w*acceptable)\W*$",
    re.IGNORECASE,
)


class LintWarning(TypedDict):
    rule: str
    message: str


def lint(spec: JudgeSpec, rubric: Rubric) -> list[LintWarning]:
    return [*lint_steps(spec, rubric.spec), *lint_cases(spec, rubric)]


def lint_steps(spec: JudgeSpec, rubric: RubricSpec) -> Iterator[LintWarning]:
    if spec.prompt:
        yield from _lint_prompt(spec, rubric)
        return
    for number, step in enumerate(spec.steps, 1):
        if names := placeholders([step]):
            message = (
                f"Step {number} has {{{names[0]}}}, which is sent unfilled and inside GEval's own "
                "prompt. To send your prompt as written, give it as `prompt`, with `choices`."
            )
            yield LintWarning(rule="placeholder-in-step", message=message)
        for field in _not_given(rubric.fields):
            if _says(NAMES[field], step):
                message = f"Step {number} mentions {field}, which the judge is not given."
                yield LintWarning(rule="field-not-given", message=message)
        for quality in rubric.excludes:
            if _judges(step, quality):
                message = f"Step {number} judges {quality}, which the rubric excludes."
                yield LintWarning(rule="excluded-quality", message=message)
    for field in rubric.fields:
        words = "|".join(filter(None, [NAMES.get(field), ALSO.get(field)]))
        if spec.steps and words and not _says(words, "\n".join(spec.steps)):
            yield LintWarning(
                rule="field-unused", message=f"The judge is given {field}, but no step uses it."
            )
    if "expected_output" in rubric.fields:
        yield LintWarning(
            rule="expected-output",
            message="The judge reads expected_output, so it can score datasets but not "
            "live answers.",
        )


def _lint_prompt(spec: JudgeSpec, rubric: RubricSpec) -> Iterator[LintWarning]:
    texts = [message.content for message in spec.prompt]
    used = set(map(field_named, placeholders(texts)))
    for field in rubric.required_fields:
        if field not in used:
            message = f"Reviewers see {field}, but the prompt has no {{{field}}}."
            yield LintWarning(rule="field-unused", message=message)
    for choice in spec.choices:
        if choice.casefold() not in "\n".join(texts).casefold():
            message = f"The prompt never mentions the choice {choice}."
            yield LintWarning(rule="choice-not-asked", message=message)


def _not_given(fields: list[str]) -> list[str]:
    given = set(fields)
    if "turns" in given:
        given |= {"input", "actual_output", "context"}
    if "retrieval_context" in given:
        given.add("context")
    return [field for field in NAMES if field not in given]


def _judges(step: str, quality: str) -> bool:
    words = "|".join(filter(None, [re.escape(quality), QUALITIES.get(quality.casefold())]))
    return any(
        _says(words, sentence) and not _says(SETS_ASIDE, sentence)
        for sentence in re.split(r"[.;!?\n]", step)
    )


def _says(words: str, text: str) -> bool:
    return re.search(rf"\b({words})\b", text, re.IGNORECASE) is not None


def lint_cases(spec: JudgeSpec, rubric: Rubric) -> Iterator[LintWarning]:
    """Reads every case of the project once."""
    policy = Policy.objects.filter(name=spec.policy).first()
    counts: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], str] = {}
    cases = rubric.project.cases.order_by("id").values_list("key", "content", "slices")
    for key, content, slices in cases.iterator():
        faults = list(_authorship(slices, policy.model)) if policy else []
        if "expected_output" in rubric.spec.fields:
            faults += _leaks(content.get("expected_output", ""), content.get("actual_output", ""))
        for fault in faults:
            counts[fault] += 1
            examples.setdefault(fault, key)
    for (rule, what), count in counts.items():
        cases_like = f"{counted(count, 'case')}, such as {examples[rule, what]}"
        yield LintWarning(rule=rule, message=f"In {cases_like}, {what}.")


def _leaks(expected: str, actual: str) -> Iterator[tuple[str, str]]:
    if expected and expected.casefold().split() == actual.casefold().split():
        yield "reference-is-answer", "expected_output equals the answer, which gives the score away"
    elif VERDICT.search(expected):
        yield "reference-has-verdict", "expected_output states a verdict, which the judge can copy"


def _authorship(slices: dict[str, str], model: str) -> Iterator[tuple[str, str]]:
    for name, value in slices.items():
        if "judge" not in name.casefold() and _family(value) == _family(model):
            wrote = "reference" if re.search("ref|expected|gold", name, re.I) else "answer"
            fault = f"the judge's model, {model}, also wrote the {wrote} (slice {name})"
            yield "own-work", f"{fault}, and models favour their own writing"


def _family(model: str) -> str:
    """`openai/GPT-4o-2024-08-06` is `gpt-4o`."""
    return re.sub(r"[-:@](\d{4}-?\d\d-?\d\d|latest)$", "", model.casefold().rpartition("/")[2])
