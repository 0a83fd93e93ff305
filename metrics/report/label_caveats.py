"""What a reader should know about the labels that a judge's counts rest on."""

from django.db.models import Count, Exists, OuterRef

from goldsmith_core.plurals import counted
from labeling.models.labels import Label
from labeling.review.answers import current_labels
from labeling.review.case_reviews import reviews_under
from metrics.calibration.gold_set import GoldSet


def label_caveats(gold_set: GoldSet) -> list[str]:
    return [*_single(gold_set), *_not_blind(gold_set), *_by_sheet(gold_set)]


def _single(gold_set: GoldSet) -> list[str]:
    gold = [gold_set.gold[case_id] for case_id in gold_set.tune if case_id not in gold_set.aimed]
    single = sum(each.settled == "single" for each in gold)
    which = "Each verdict is" if single == len(gold) else f"{single:,} of the verdicts are"
    sentence = f"{which} one person's, so any bad answer that they missed counts as good."
    return [sentence] if single else []


def _not_blind(gold_set: GoldSet) -> list[str]:
    """About imported labels whose author gave none before seeing a verdict."""
    unseen = Label.objects.filter(review=OuterRef("review"), reviewer=OuterRef("reviewer"))
    labels = current_labels(reviews_under(gold_set.rubric)).filter(
        ~Exists(unseen.exclude(blind=False)), blind=False, assignment=None
    )
    count = len({*labels.values_list("review__case", flat=True)} & {*gold_set.tune})
    sentence = (
        f"On {counted(count, 'answer')}, people saw the judge's verdict before they gave theirs. "
        "People tend to go along with a verdict, so the judge may look better than it is."
    )
    return [sentence] if count else []


def _by_sheet(gold_set: GoldSet) -> list[str]:
    labels = current_labels(reviews_under(gold_set.rubric)).exclude(blind_sheet=None)
    counts = labels.values_list("blind_sheet__reviewer__name").annotate(Count("pk"))
    whose = ", ".join(f"{count:,} from {name}" for name, count in sorted(counts))
    return [f"Labels that came back on a blind sheet: {whose}."] if whose else []
