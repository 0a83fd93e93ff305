"""Storing a file's pairs of a better and a worse answer."""

from django.db import transaction

from accounts import audit
from accounts.models import User
from accounts.projects import lock_project
from exchange.files.outcome import Imported
from exchange.files.pairs import read_pairs
from exchange.importing.lookup import ABOUT_AN_ERASED_CASE, erased_contents
from exchange.tables.source import Source
from labeling.cases.identity import digest_of
from labeling.models.rubrics import Rubric
from metrics.judge.engine.hashing import digest
from metrics.runs.models import Copy

MOST_PAIRS = 5000


@transaction.atomic
def import_pairs(rubric: Rubric, source: Source, actor: User | None = None) -> Imported:
    """All or nothing; a second import adds nothing."""
    project, outcome = rubric.project, Imported()
    lock_project(project)
    pairs = project.pairs.filter(rubric=rubric.slug)
    known = {key: both for key, *both in pairs.values_list("key", "good__content", "bad__content")}
    erased = erased_contents(project)
    for row, both in read_pairs(source, rubric.spec):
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
