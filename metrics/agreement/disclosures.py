"""What a reader must know about the labels and gold behind a report."""

from collections import Counter
from collections.abc import Mapping

from django.db.models import QuerySet

from adjudication.gold import Gold, excluded_cases, open_questions
from goldsmith_core.plurals import counted
from labeling.models.cases import Case
from labeling.models.rubrics import Rubric
from labeling.review.answers import ReviewerAnswer, current_labels
from labeling.review.case_reviews import reviews_under
from metrics.agreement.rubric_labels import comparable

# What is counted, and what is said of it. Each wording fits both singular and plural.
SENTENCES = {
    "imported": ("label", "came from an import, so blindness is unknown"),
    "by_sheet": ("label", "came back on a blind sheet, filled in outside Goldsmith"),
    "carried_over": ("label", "carried over from another wording of the rubric"),
    "seen_before": ("label", "came from someone who had seen the case under another version"),
    "not_blind": ("label", "counted toward gold but not toward agreement, for not being blind"),
    "confirming": ("label", "counted toward gold alone, as a second reading or a confirmation"),
    "single": ("case", "got gold from one person's label alone, marked single"),
    "majority": ("case", "got gold by majority, with no lead's ruling"),
    "excluded": ("case", "got no verdict, being excluded by a lead"),
    "questions": ("case", "got no verdict yet, because a product question is open"),
    "erased": ("case", "had the content erased; labels, gold and scores still count"),
    "examples": ("case", "went into the rubric's boundary examples, and so into no figure"),
}


def disclosures(
    rubric: Rubric,
    answers: list[ReviewerAnswer],
    gold: Mapping[int, Gold],
    among: QuerySet[Case] | None = None,
) -> dict[str, int]:
    """`among` are the cases that the report is about, if not all."""
    reviews = reviews_under(rubric, among=among)
    cases = set(reviews.values_list("case", flat=True))
    settled = Counter(each.settled for case_id, each in gold.items() if case_id in cases)
    return {
        "labels": len(answers),
        "imported": sum(answer.imported for answer in answers),
        "by_sheet": current_labels(reviews).exclude(blind_sheet=None).count(),
        "carried_over": sum(answer.carried_over for answer in answers),
        "seen_before": sum(answer.seen_before for answer in answers),
        "confirming": len(answers) - len(comparable(answers)),
        "not_blind": current_labels(reviews).filter(blind=False).count(),
        "unanimous": settled["unanimous"],
        "ruling": settled["ruling"],
        "majority": settled["majority"],
        "single": settled["single"],
        "excluded": len(cases.intersection(excluded_cases(rubric))),
        "questions": open_questions(rubric).filter(review__in=reviews).count(),
        "erased": reviews.filter(case__erased_at__isnull=False).count(),
        "examples": rubric.example_cases.count(),
    }


def disclosure_notes(counts: dict[str, int]) -> list[str]:
    return [
        f"{counted(counts[name], thing)} {rest}."
        for name, (thing, rest) in SENTENCES.items()
        if counts[name]
    ]
