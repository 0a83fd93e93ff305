"""Importing pairs: a case's fields, with `good` and `bad` in place of its answer."""

from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.projects import lock_project
from goldsmith_core.tables.columns import Columns
from goldsmith_core.tables.reader import read_rows
from goldsmith_core.tables.rows import Row
from goldsmith_core.tables.source import Source
from labeling.cases.content import FIELDS, Content, lacking
from labeling.cases.keys import ABOUT_AN_ERASED_CASE, erased_contents
from labeling.files.cases import digest_of
from labeling.files.fields import content_of
from labeling.files.outcome import Imported
from labeling.models.rubrics import Rubric
from metrics.judge.engine.definition import digest
from metrics.judge.models import Copy

MOST_PAIRS = 5000
SIDES = ("good", "bad")
COLUMNS = Columns(
    [("input", "turns"), *((side, f"{side}_output") for side in SIDES)],
    ["id", "differs", *FIELDS],
)


@transaction.atomic
def import_pairs(rubric: Rubric, source: Source, actor: User | None = None) -> Imported:
    """All or nothing; a second import adds nothing."""
    project, outcome = rubric.project, Imported()
    lock_project(project)
    pairs = project.pairs.filter(rubric=rubric.slug)
    known = {key: both for key, *both in pairs.values_list("key", "good__content", "bad__content")}
    erased = erased_contents(project)
    for row in read_rows(source, COLUMNS):
        both = _versions(row, rubric)
        if not erased.isdisjoint(map(digest_of, both)):
            source.found.skip(row.where, ABOUT_AN_ERASED_CASE)
            continue
        key = row.name("id", required=False) or f"pair-{digest(both)[:16]}"
        if key in known:
            if known[key] != both:
                raise row.refusal(f"there is already another pair {key}. Give this one a new id")
            outcome.unchanged += 1
            continue
        if len(known) >= MOST_PAIRS:
            raise row.refusal(f"a rubric has at most {MOST_PAIRS:,} pairs")
        known[key] = both
        good, bad = (Copy.objects.create(project=project, content=content) for content in both)
        differs = row.name("differs", required=False)
        project.pairs.create(rubric=rubric.slug, key=key, differs=differs, good=good, bad=bad)
        outcome.added += 1
    if outcome.added:
        audit.record(project, actor, "imported pairs", f"{outcome.added} for {rubric.slug}")
    return outcome.account_for(source)


def _versions(row: Row, rubric: Rubric) -> list[Content]:
    shared = content_of(row)
    answers = [row.prose(side) or row.prose(f"{side}_output") for side in SIDES]
    if not all(answer.strip() for answer in answers):
        raise row.refusal("a pair needs both a good and a bad answer")
    if answers[0] == answers[1]:
        raise row.refusal("the good and the bad answer are the same")
    both = [_answered(shared, answer) for answer in answers]
    if missing := lacking(both[0], rubric.spec.fields):
        raise row.refusal(f"no {', '.join(missing)}, which rubric {rubric.slug} needs")
    return both


def _answered(shared: Content, answer: str) -> Content:
    if "turns" in shared:
        return shared | {"turns": [*shared["turns"], {"role": "assistant", "content": answer}]}
    return shared | {"actual_output": answer}
