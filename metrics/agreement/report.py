"""How well a rubric's reviewers agree, on labels from before adjudication."""

from collections import defaultdict

import numpy as np
from django.db.models import QuerySet

from adjudication.gold import Gold, blocking_disputes
from goldsmith_core.plurals import counted
from labeling.models.cases import Case
from labeling.models.labels import person_behind
from labeling.models.rubrics import Rubric
from labeling.review.case_reviews import reviews_under
from labeling.rubrics.spec import RubricSpec
from metrics.agreement import reviewers
from metrics.agreement.disclosures import disclosure_notes, disclosures
from metrics.agreement.report_types import HumanFigures, HumanReport, VerdictAgreement
from metrics.agreement.rubric_labels import RubricLabels
from metrics.agreement.versions import version_change
from metrics.stats import phrases
from metrics.stats.figures import Figure
from metrics.stats.raters.agreement import agreement
from metrics.stats.raters.labels import LabelArrays
from metrics.stats.rates import grouped_rate

# Krippendorff's customary lines for relying on data, and for drawing tentative conclusions.
RELIABLE, TENTATIVE = 0.8, 0.667


def human_report(
    rubric: Rubric, labelled: RubricLabels, gold: dict[int, Gold], among: QuerySet[Case] | None
) -> HumanReport:
    spec = rubric.spec
    humans = human_figures(labelled.labels, spec)
    if humans["percent"].value is None:
        humans["finding"] = _alone(labelled, spec) or humans["finding"]
    disclosed = disclosures(rubric, labelled.answers, gold, among)
    reviews = reviews_under(rubric, among=among)
    return {
        "rubric": str(rubric),
        "cases": reviews.filter(complete=True).count(),
        "disputes_open": blocking_disputes(rubric).filter(pk__in=reviews).count(),
        "humans": {
            **humans,
            "reviewers": reviewers.reviewer_rows(labelled, spec),
            "pairs": reviewers.pair_rows(labelled, spec),
            "confused_bands": reviewers.confused_bands(labelled, spec),
        },
        "version_change": version_change(rubric, labelled.labels),
        "disclosed": disclosed,
        "notes": disclosure_notes(disclosed),
    }


def human_figures(labels: LabelArrays, spec: RubricSpec) -> HumanFigures:
    labels = labels.paired()
    verdicts = labels.verdicts(spec.pass_line)
    on_verdict = agreement(verdicts)
    verdict: VerdictAgreement = {
        "percent": on_verdict["percent"],
        "alpha": on_verdict["alpha_nominal"],
        "fleiss_kappa": on_verdict["fleiss_kappa"],
        "gwet_ac1": on_verdict["gwet_ac1"],
        "acceptable": grouped_rate(verdicts.band, labels.group, empty=on_verdict["percent"].why),
    }
    counts = np.bincount(labels.band, minlength=labels.bands).tolist()
    return {
        **agreement(labels),
        "verdict": verdict,
        "prevalence": [
            {"band": band.name, "labels": count, "share": count / max(sum(counts), 1)}
            for band, count in zip(spec.bands, counts, strict=True)
        ],
        "finding": _finding(verdict["percent"], verdict["alpha"]),
        "paradox": _paradox(verdict),
    }


def agreement_in_words(labelled: RubricLabels, spec: RubricSpec) -> str:
    """The finding of `human_report`, at less cost."""
    on_verdict = agreement(labelled.labels.paired().verdicts(spec.pass_line))
    if on_verdict["percent"].value is None:
        return _alone(labelled, spec) or "No second person has labelled a random share of them."
    return _finding(on_verdict["percent"], on_verdict["alpha_nominal"])


def _alone(labelled: RubricLabels, spec: RubricSpec) -> str:
    """How often someone who works alone agrees with themselves, on the random share."""
    verdicts = defaultdict(list)
    for answer in labelled.answers:
        if answer.in_agreement:
            reader = answer.case_id, person_behind(answer.reviewer)
            verdicts[reader].append(spec.acceptable(answer.band))
    same = [len(set(given)) == 1 for given in verdicts.values() if len(given) == 2]
    if not same:
        return ""
    return (
        f"Working alone, the reviewer gave the same verdict twice on {sum(same):,} of "
        f"{counted(len(same), 'random case')}. That does not show whether others would agree."
    )


def _finding(percent: Figure, alpha: Figure) -> str:
    if percent.value is None:
        return "No case has two blind or imported labels yet."
    share = f"{phrases.per_hundred(percent.value)} of 100"
    if percent.n < phrases.PLAIN_COUNTS_UNDER:
        # With three reviewers or more, a case can be partly agreed.
        agreed = round(percent.value * percent.n, 6)
        share = f"{'' if agreed.is_integer() else 'about '}{agreed:.0f} of {percent.n}"
    agree = f"Two reviewers give the same verdict on {share}"
    if alpha.value is None:
        return f"{agree} cases, but every verdict is the same, so that cannot be told from chance."
    if alpha.low >= TENTATIVE:
        meaning = "they agree well" if alpha.value >= RELIABLE else "they agree fairly well"
    elif alpha.high < TENTATIVE:
        meaning = "that is weak, so work on the rubric before you blame a judge"
    else:
        meaning = "it takes more cases to tell whether that is good"
    return f"{agree} cases. Allowing for chance (alpha {phrases.value(alpha)}), {meaning}."


def _paradox(verdict: VerdictAgreement) -> str:
    """High agreement with a low kappa (Feinstein and Cicchetti, 1990)."""
    percent, kappa = verdict["percent"].value, verdict["fleiss_kappa"].value
    share = verdict["acceptable"].value
    if percent is None or kappa is None or share is None or percent < 0.8 or kappa >= 0.6:
        return ""
    if (common := max(share, 1 - share)) < 0.75:
        return ""
    usual, rare = ("acceptable", "unacceptable")[:: 1 if share > 0.5 else -1]
    return (
        f"Agreement is high and kappa is low because {phrases.percent(common)} of labels say "
        f"{usual}: reviewers who guessed in that proportion would agree "
        f"{phrases.percent(common**2 + (1 - common) ** 2)} of the time. Kappa and alpha show that "
        f"they often differ on the rare {rare} cases. Gwet's AC1 "
        f"({phrases.value(verdict['gwet_ac1'])}) does not fall when one verdict is rare."
    )
