"""Kinds of failure: a lead's names for the ways in which the bad `tune` answers are bad."""

from collections.abc import Iterable, Mapping, Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import slugify
from typing_extensions import TypedDict

from accounts import audit
from accounts.models import Member, User
from accounts.projects import lock_project
from goldsmith_core.errors import Refused
from goldsmith_core.numbering import numbered_names
from goldsmith_core.plurals import counted
from labeling.cases.content import opening_of_answer
from labeling.models.cases import Case, erased_cases
from labeling.models.rubrics import Rubric
from labeling.rubrics.spec import RubricSpec
from labeling.rubrics.versions import add_rubric, latest_rubrics
from metrics.calibration.gold_set import GoldSet
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.calibration.scores.visibility import reveal
from metrics.diagnostics.models import FailureKind
from metrics.report.errors import labels_with_notes
from metrics.report.left_out import not_counted
from metrics.stats.confusion import confusion
from metrics.stats.figures import Figure, undefined

MOST_KINDS, LONGEST_NAME = 100, 100
EXAMPLES = 3
ALL_AIMED = "Every such case was picked by a judge's score."
Tag = FailureKind.cases.through


class BadCase(TypedDict):
    id: int
    case: str
    opening: str
    notes: list[str]  # the ruling's reason, then the reviewers' notes
    kinds: list[str]


class KindCount(TypedDict):
    name: str
    cases: int


class KindsReport(TypedDict):
    bad: int
    untagged: int
    kinds: list[KindCount]  # the commonest first
    summary: str


class MissedKind(KindCount):
    passed: int
    false_pass_rate: Figure


class MissedKinds(TypedDict):
    threshold: float
    kinds: list[MissedKind]  # the most false passes first
    summary: str


def bad_cases(gold_set: GoldSet, kind: str = "", *, untagged: bool = False) -> list[int]:
    """The open `tune` cases whose gold is unacceptable, optionally by `kind` or `untagged`."""
    erased = set(erased_cases(gold_set.rubric.project_id).values_list("pk", flat=True))
    bad = [pk for pk in gold_set.tune if not (gold_set.gold[pk].acceptable or pk in erased)]
    if kind:
        tagged = set(find_kind(gold_set.rubric, kind).cases.values_list("pk", flat=True))
        return [pk for pk in bad if pk in tagged]
    tags = _tags(gold_set.rubric) if untagged else {}
    return [pk for pk in bad if pk not in tags]


def describe_bad_cases(gold_set: GoldSet, viewer: Member | None, ids: list[int]) -> list[BadCase]:
    """Records the viewer's exposure to these cases."""
    rubric, ids = gold_set.rubric, reveal(viewer, gold_set.rubric, ids)
    labels, tags, fields = labels_with_notes(rubric, ids), _tags(rubric), rubric.spec.fields
    cases = Case.objects.filter(pk__in=ids).order_by("pk").values_list("pk", "key", "content")
    return [
        {
            "id": pk,
            "case": key,
            "opening": opening_of_answer(content, fields),
            "notes": _distinct([gold_set.gold[pk].reason, *(note for _, note in labels[pk])]),
            "kinds": tags.get(pk, []),
        }
        for pk, key, content in cases.iterator()
    ]


def kinds_report(gold_set: GoldSet) -> KindsReport:
    bad = bad_cases(gold_set)
    cases_of = _by_kind(gold_set.rubric, bad)
    kinds = [KindCount(name=name, cases=len(cases)) for name, cases in cases_of.items()]
    kinds.sort(key=lambda kind: -kind["cases"])
    untagged = len(set(bad).difference(*cases_of.values()))
    summary = f"People found {counted(len(bad), 'bad answer')}, leaving out held-out cases."
    if kinds and kinds[0]["cases"]:
        summary += f" The commonest kind is “{kinds[0]['name']}” ({kinds[0]['cases']:,})."
    if untagged:
        summary += f" Still without a kind: {untagged:,}."
    return {"bad": len(bad), "untagged": untagged, "kinds": kinds, "summary": summary}


def missed_kinds(scored_gold: ScoredGoldSet, threshold: float) -> MissedKinds:
    gold_set, scores, rows = scored_gold.gold_set, scored_gold.scores, []
    scored = [pk for pk in bad_cases(gold_set) if pk in scores]
    for name, cases in _by_kind(gold_set.rubric, scored).items():
        if cases:
            misses = confusion(gold_set.judged(cases, scores), threshold).false_pass
            unaimed = [pk for pk in cases if pk not in gold_set.aimed]
            rate = confusion(gold_set.judged(unaimed, scores), threshold).false_pass_rate
            rate = rate if unaimed else undefined(ALL_AIMED)
            rows.append(
                MissedKind(name=name, cases=len(cases), passed=misses, false_pass_rate=rate)
            )
    rows.sort(key=lambda row: (-row["passed"], -row["cases"]))
    missed = [f"“{r['name']}” ({r['passed']:,} of {r['cases']:,})" for r in rows if r["passed"]]
    summary = "No bad answer that the judge has scored has a kind of failure yet."
    if rows:
        summary = "The judge fails every scored bad answer that has a kind."
    if missed:
        rest = f", and {counted(len(missed) - 3, 'more kind')}" if missed[3:] else ""
        summary = f"The judge misses {', '.join(missed[:3])}{rest}."
    if rows:
        summary += (
            f" That is at threshold {threshold:g}, where on the labelled {gold_set.tune_name} "
            f"cases it {confusion(scored_gold.unaimed, threshold).in_words()}. "
            f"{not_counted(scored_gold)}"
        )
    return {"threshold": threshold, "kinds": rows, "summary": summary}


@transaction.atomic
def tag(gold_set: GoldSet, kinds: Mapping[int, Sequence[str]], actor: User | None = None) -> None:
    """Give each of these cases exactly these kinds. A new name makes a new kind."""
    rubric = gold_set.rubric
    lock_project(rubric.project)
    if not set(bad_cases(gold_set)).issuperset(kinds):
        raise Refused("Only a tune case that people found bad can have a kind of failure.")
    known = {kind.name.casefold(): kind for kind in _kinds(rubric)}
    for case_id, names in kinds.items():
        Tag.objects.filter(case=case_id, failurekind__in=_kinds(rubric)).delete()
        for name in map(_checked, _distinct(names)):
            if name.casefold() not in known:
                known[name.casefold()] = rubric.project.failure_kinds.create(
                    rubric=rubric.slug, name=name
                )
            known[name.casefold()].cases.add(case_id)
    _kinds(rubric).filter(cases=None).delete()
    if _kinds(rubric).count() > MOST_KINDS:
        raise Refused(f"A rubric has at most {MOST_KINDS} kinds of failure. Merge some first.")
    if kinds:
        detail = f"{counted(len(kinds), 'case')} under {rubric.slug}"
        audit.record(rubric.project, actor, "tagged kinds of failure", detail)


@transaction.atomic
def merge(rubric: Rubric, name: str, into: str, actor: User | None = None) -> None:
    """Move a kind's cases to another kind. If `into` does not exist, rename the kind."""
    lock_project(rubric.project)
    kind, into = find_kind(rubric, name), _checked(into)
    other = next((k for k in _kinds(rubric) if k.name.casefold() == into.casefold()), kind)
    if other == kind:
        kind.name = into
        kind.save()
    else:
        other.cases.add(*kind.cases.values_list("pk", flat=True))
        kind.delete()
    audit.record(rubric.project, actor, "merged kinds of failure", f"under {rubric.slug}")


def rubric_from(gold_set: GoldSet, viewer: Member | None, name: str) -> RubricSpec:
    """A draft of a pass/fail rubric about this one kind, with some of its cases as examples."""
    rubric = gold_set.rubric
    name = find_kind(rubric, name).name
    cases = describe_bad_cases(gold_set, viewer, bad_cases(gold_set, name)[:EXAMPLES])
    taken, stem = set(rubric.project.rubrics.values_list("slug", flat=True)), slugify(name)[:50]
    ids = numbered_names(stem.strip("-_") or "failure")
    return RubricSpec.model_validate(
        {
            "id": next(each for each in ids if each not in taken),
            "name": name,
            "construct": f"Is the answer free of this failure: {name}?",
            "excludes": ["any other kind of failure"],
            "fields": rubric.spec.fields,
            "optional": rubric.spec.optional,
            "acceptable_from": 5,
            "bands": [
                {"name": "fail", "scores": [0, 4], "description": "The answer has this failure."},
                {"name": "pass", "scores": [5, 10], "description": "The answer is free of it."},
            ],
            "failure_mode": name,
            "examples": [
                {"case": each["case"], "band": "fail", "why": next(iter(each["notes"]), "")[:2000]}
                for each in cases
            ],
        }
    )


def criteria_by_kind(rubric: Rubric) -> dict[str, Rubric]:
    """The project's other rubrics, by the name of the kind that each is about, in lower case."""
    others = (each for each in latest_rubrics(rubric.project) if each.slug != rubric.slug)
    return {each.spec.failure_mode.casefold(): each for each in others}


@transaction.atomic
def make_criterion(gold_set: GoldSet, lead: Member, name: str) -> Rubric:
    """Add the kind's draft as it is, unless the kind has its rubric already."""
    rubric = gold_set.rubric
    lock_project(rubric.project)
    made = criteria_by_kind(rubric).get(find_kind(rubric, name).name.casefold())
    return made or add_rubric(rubric.project, rubric_from(gold_set, lead, name), lead.user)


def find_kind(rubric: Rubric, name: str) -> FailureKind:
    kinds = {kind.name.casefold(): kind for kind in _kinds(rubric)}
    if kind := kinds.get(" ".join(name.split()).casefold()):
        return kind
    known = ", ".join(kind.name for kind in kinds.values()) or "none yet"
    raise Refused(
        f"{rubric.slug} has no kind of failure {name[:LONGEST_NAME]!r}. Its kinds: {known}."
    )


def _kinds(rubric: Rubric) -> QuerySet[FailureKind]:
    return rubric.project.failure_kinds.filter(rubric=rubric.slug).order_by("name")


def _tags(rubric: Rubric) -> dict[int, list[str]]:
    tags: dict[int, list[str]] = {}
    rows = Tag.objects.filter(failurekind__in=_kinds(rubric)).order_by("failurekind__name")
    for case_id, name in rows.values_list("case", "failurekind__name"):
        tags.setdefault(case_id, []).append(name)
    return tags


def _by_kind(rubric: Rubric, case_ids: list[int]) -> dict[str, list[int]]:
    cases: dict[str, list[int]] = {kind.name: [] for kind in _kinds(rubric)}
    tags = _tags(rubric)
    for case_id in case_ids:
        for name in tags.get(case_id, []):
            cases.setdefault(name, []).append(case_id)
    return cases


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, texts))))


def _checked(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or "," in name or "\0" in name:
        raise Refused(f"The name of a kind has 1 to {LONGEST_NAME} characters, and no comma.")
    return name
