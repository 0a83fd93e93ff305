"""Dividing the `tune` groups that have gold: to learn from, to choose on, and to test on."""

import hmac
from collections import Counter
from collections.abc import Iterable
from itertools import chain

from labeling.cases.content import shown
from labeling.models.cases import Case, Split, erased_cases
from metrics.calibration.limits import limits_of
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.diagnostics.improving.material import GoldCase, Material, Wording
from metrics.diagnostics.models import Improvement, improvements_under
from metrics.judge.briefing import shortened
from metrics.report.errors import labels_with_notes

# By part: the groups in it, each as the id of its first case.
Parts = dict[str, list[int]]
# The most cases of each part that are used, which bounds the cost of a large project.
MOST_CASES = {"learn": 200, "choose": 500, "test": 2000}
LONGEST_NOTE, MOST_NOTES = 600, 4


def deal(scored_gold: ScoredGoldSet) -> Parts:
    """Assign new groups to parts. Groups assigned earlier under this rubric id keep their part.

    New groups go to each part in turn, bad and good ones separately, so that every part gets bad
    groups even if they are few. Scores are not used.
    """
    gold_set, project = scored_gold.gold_set, scored_gold.judge.project
    last: Improvement | None = improvements_under(gold_set.rubric).last()
    parts = {name: list(last.parts[name]) if last else [] for name in MOST_CASES}
    cases, by_score = _usable(scored_gold), scored_gold.gold_set.aimed
    bad = {case.group for case in cases if not case.acceptable}
    may_test = {case.group for case in cases if case.pk not in by_score}
    dealt = Counter((name, group in bad) for name in parts for group in parts[name])
    new = {case.group for case in cases}.difference(*parts.values())
    for group in sorted(new, key=lambda g: (g in may_test, _lot(project.key, g))):
        names = [name for name in parts if name != "test" or group in may_test]
        name = min((dealt[name, group in bad], at, name) for at, name in enumerate(names))[2]
        parts[name].append(group)
        dealt[name, group in bad] += 1
    return parts


def material_for(scored_gold: ScoredGoldSet, parts: Parts) -> Material:
    judge, cases = scored_gold.judge, _usable(scored_gold)
    part_of = {group: name for name, groups in parts.items() for group in groups}
    digests = dict(judge.project.cases.filter(split=Split.TUNE).values_list("pk", "digest"))
    # Aimed cases were picked by the judge's scores, so they would be an unfair test of it.
    by_score, seen, taken = scored_gold.gold_set.aimed, set[str](), {}
    cases.sort(key=lambda case: _lot(judge.project.key, case.group))
    for name, most in MOST_CASES.items():
        own = [c for c in cases if part_of.get(c.group) == name and digests[c.pk] not in seen]
        seen |= {digests[case.pk] for case in own}
        if name == "learn":
            bad = [case for case in own if not case.acceptable][: most // 2]
            own = [*bad, *(case for case in own if case.acceptable)]
        taken[name] = [case for case in own if name != "test" or case.pk not in by_score][:most]
    return Material(
        rubric=judge.rubric.spec,
        start=Wording(judge.spec.steps, judge.spec.examples),
        false_pass_cost=limits_of(judge).false_pass_cost,
        learn=_with_text(scored_gold, taken["learn"]),
        choose=taken["choose"],
        test=taken["test"],
        bad_groups=len({case.group for case in cases if not case.acceptable}),
    )


def _usable(scored_gold: ScoredGoldSet) -> list[GoldCase]:
    gold_set, project = scored_gold.gold_set, scored_gold.judge.project
    sealed = project.cases.filter(split=Split.HELD_OUT).values("digest")
    copies = project.cases.filter(split=Split.TUNE, digest__in=sealed)
    barred = set(
        chain(*(c.values_list("pk", flat=True) for c in (copies, erased_cases(project.pk))))
    )
    return [
        GoldCase(pk, gold_set.group[pk], gold_set.gold[pk].acceptable)
        for pk in gold_set.tune
        if pk not in barred
    ]


def _lot(key: str, group: int) -> bytes:
    return hmac.digest(key.encode(), f"improve {group}".encode(), "sha256")


def _with_text(scored_gold: ScoredGoldSet, cases: list[GoldCase]) -> list[GoldCase]:
    rubric, ids = scored_gold.gold_set.rubric, [case.pk for case in cases]
    labels, spec = labels_with_notes(rubric, ids), rubric.spec
    rows = Case.objects.filter(pk__in=ids).values_list("pk", "key", "content").iterator()
    texts = {pk: (key, shortened(shown(content, spec.fields))) for pk, key, content in rows}
    taught = []
    for case in cases:
        gold, (key, content) = scored_gold.gold_set.gold[case.pk], texts[case.pk]
        agreeing = [each for each in labels[case.pk] if spec.acceptable(each[0]) == gold.acceptable]
        band = spec.bands[agreeing[0][0] if gold.band is None else gold.band].name
        notes = _distinct([gold.reason, *(note for _, note in agreeing)])
        taught.append(GoldCase(case.pk, case.group, case.acceptable, key, band, notes, content))
    return taught


def _distinct(notes: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(n.strip()[:LONGEST_NOTE] for n in notes if n.strip()))[:MOST_NOTES]
