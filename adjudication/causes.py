"""Why reviewers disagreed under a rubric, and the boundary examples that follow from it."""

from collections import Counter, defaultdict

from django.db.models import QuerySet
from typing_extensions import TypedDict

from accounts.models import Project, User
from adjudication.gold import current_rulings
from adjudication.models import Cause, Ruling
from goldsmith_core.plurals import counted
from labeling.cases.content import opening_words
from labeling.models.labels import CaseReview
from labeling.models.rubrics import Rubric
from labeling.review.answers import current_labels
from labeling.review.exposure import expose_to_reviews
from labeling.rubrics.versions import distinct_versions

MOST_ROWS = 50
ADVICE: dict[str, str] = {
    Cause.PRODUCT: "The team has product decisions to make.",
    Cause.LABELLING: "Reviewers can read about their slips under Feedback.",
    Cause.RUBRIC: "A new version with boundary examples should help.",
}


class CauseCounts(TypedDict):
    name: str
    product: int
    labelling: int
    rubric: int
    ruled: int  # the three together
    majority: int


class CauseReport(TypedDict):
    finding: str
    total: CauseCounts
    by_version: list[CauseCounts]
    by_band_pair: list[CauseCounts]
    by_slice: list[CauseCounts]
    marked_unclear: int


class OfferedExample(TypedDict):
    dispute: int
    case: str
    words: str
    split: str
    band: str | None
    why: str


def _rulings(project: Project, slug: str) -> QuerySet[Ruling]:
    return current_rulings().filter(review__project=project, review__rubric__slug=slug)


def causes_under(project: Project, slug: str) -> CauseReport:
    """Counts of the causes of the current rulings, over all of a rubric's versions."""
    versions = {v.labels_version_id: v for v in distinct_versions(project) if v.slug == slug}
    tables: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    total: Counter[str] = Counter()
    rows = _rulings(project, slug).exclude(action=Ruling.Action.EXCLUDE)
    columns = ("review__rubric", "cause", "lowest", "highest", "review__case__slices")
    for rubric_id, cause, lowest, highest, slices in rows.values_list(*columns).iterator():
        rubric, cause = versions[rubric_id], cause or "majority"
        pair = " / ".join(dict.fromkeys(str(rubric.spec.name_of(b)) for b in (lowest, highest)))
        total[cause] += 1
        tables["version"][str(rubric)][cause] += 1
        tables["band_pair"][pair][cause] += 1
        for name, value in slices.items():
            tables["slice"][f"{name}: {value}"][cause] += 1
    complete = CaseReview.objects.filter(rubric__in=versions, complete=True)
    return {
        "finding": _finding(total),
        "total": _row("All", total),
        "by_version": sorted(_table(tables["version"]), key=lambda r: (len(r["name"]), r["name"])),
        "by_band_pair": _table(tables["band_pair"]),
        "by_slice": _table(tables["slice"]),
        "marked_unclear": current_labels(complete).filter(unclear=True).count(),
    }


def _row(name: str, counts: Counter[str]) -> CauseCounts:
    causes = {cause: counts[cause] for cause in Cause.values}
    return CauseCounts(name=name, **causes, ruled=sum(causes.values()), majority=counts["majority"])  # type: ignore[typeddict-item]


def _table(rows: dict[str, Counter[str]]) -> list[CauseCounts]:
    listed = [_row(name, counts) for name, counts in rows.items()]
    return sorted(listed, key=lambda row: (-row["ruled"], row["name"]))[:MOST_ROWS]


def _finding(total: Counter[str]) -> str:
    counts = {cause: total[cause] for cause in Cause.values}
    ruled, most = sum(counts.values()), max(counts.values())
    if not ruled:
        return "No ruling has recorded a cause yet."
    leading = [cause for cause, count in counts.items() if count == most]
    share = f"{most:,} of {counted(ruled, 'ruling')}"
    if len(leading) > 1:
        return f"The causes {' and '.join(leading)} are equally common, with {share} each."
    return f"The commonest cause is {leading[0]}, in {share}. {ADVICE[leading[0]]}"


def offered_examples(rubric: Rubric, lead: User | None) -> list[OfferedExample]:
    """Cases ruled with the cause `rubric` that are not examples yet. Records the exposure."""
    rulings = _rulings(rubric.project, rubric.slug).filter(
        cause=Cause.RUBRIC, review__case__erased_at=None
    )
    rulings = rulings.exclude(review__case__in=rubric.example_cases.all()).order_by("-id")
    offered = list(rulings.prefetch_related("review__case", "review__rubric")[:MOST_ROWS])
    expose_to_reviews(lead, [ruling.review for ruling in offered])
    latest = {ruling.review.case_id: ruling for ruling in reversed(offered)}
    return [
        {
            "dispute": ruling.review_id,
            "case": ruling.review.case.key,
            "words": opening_words(ruling.review.case.content, rubric.spec.fields),
            "split": ruling.review.case.split,
            "band": ruling.review.rubric.spec.name_of(ruling.band),
            "why": ruling.reason,
        }
        for ruling in latest.values()
    ]
