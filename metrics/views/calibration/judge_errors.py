"""Where a judge fails: its errors case by case, and its slices."""

from django.http import HttpRequest, HttpResponse

from accounts.models import Member
from accounts.pages import page
from goldsmith_core.web.pages import or_404, paged, posted, refusals_on
from labeling.cases.batches import batch_if_named
from metrics.calibration.calibrations import threshold_of
from metrics.calibration.scored_gold import ScoredGoldSet, scored_gold_of, within_batch
from metrics.calibration.tune.errors import error_cases, false_passes
from metrics.calibration.tune.fresh_review import send_to_fresh_review
from metrics.calibration.tune.slices import slice_report
from metrics.diagnostics.failure_kinds import missed_kinds
from metrics.judge.models import Judge
from metrics.stats.figures import plain
from metrics.views.calibration.forms import FreshReviewForm, asked_threshold
from metrics.views.case_cards import error_cards
from metrics.views.judges.frame import judge_page, to_round


@judge_page
def errors(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    scored_gold, threshold = _asked(request, member, judge)
    form = FreshReviewForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            round, cases = send_to_fresh_review(
                scored_gold, threshold, member.user, **form.cleaned_data
            )
            return to_round(request, round, cases)
    case_ids, pager = paged(request, error_cases(scored_gold, threshold))
    passed = len(false_passes(scored_gold, threshold))
    context = {
        "judge": str(judge),
        "threshold": threshold,
        "where": scored_gold.gold_set.tune_name,
        "false_passes": passed,
        "false_fails": pager["count"] - passed,
        "errors": error_cards(scored_gold, member, case_ids),
        "missed": missed_kinds(scored_gold, threshold),
        "rubric": str(judge.rubric),
        "has_steps": judge.kind == Judge.Kind.GEVAL,
        "pager": pager,
        "form": form,
    }
    return page(request, member, "calibration/errors.html", context)


@judge_page
def slices(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    scored_gold, threshold = _asked(request, member, judge)
    report = plain(slice_report(scored_gold, threshold))
    rows, pager = paged(request, report["rows"])
    context = report | {"judge": str(judge), "rows": rows, "pager": pager}
    return page(request, member, "calibration/slices.html", context)


def _asked(request: HttpRequest, member: Member, judge: Judge) -> tuple[ScoredGoldSet, float]:
    scored_gold, threshold = (
        scored_gold_of(judge),
        threshold_of(judge, asked_threshold(request.GET)),
    )
    batch = or_404(batch_if_named, member.project, request.GET.get("batch"))
    return within_batch(scored_gold, batch), threshold
