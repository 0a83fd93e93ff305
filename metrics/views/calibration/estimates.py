"""A batch's pass rate."""

from django.http import Http404, HttpRequest, HttpResponse

from accounts.models import Member
from accounts.pages import page
from goldsmith_core.web.pages import posted, refusals_on
from labeling.cases.batches import find_batch
from labeling.rounds.samples import with_imported_labels
from metrics.calibration import estimates
from metrics.calibration.calibrations import current_calibration
from metrics.calibration.scored_gold import scored_gold_of
from metrics.calibration.tune.errors import describe_scored, missed_in_later_gold
from metrics.judge.models import Judge
from metrics.stats.figures import plain
from metrics.views.calibration.forms import SampleForm
from metrics.views.case_cards import readable
from metrics.views.judges.frame import judge_page, to_round


@judge_page
def estimate(request: HttpRequest, member: Member, judge: Judge) -> HttpResponse:
    names = list(member.project.batches.order_by("-pk").values_list("name", flat=True))
    context = {"judge": str(judge), "batches": names}
    if not names:
        return page(request, member, "calibration/estimate.html", context)
    if (name := request.GET.get("batch", names[0])) not in names:
        raise Http404
    batch, form = find_batch(member.project, name), SampleForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            round, cases = estimates.open_sample(judge, batch, member.user, **form.cleaned_data)
            return to_round(request, round, cases)
    scored_gold = scored_gold_of(judge, whole=[batch])
    worst = describe_scored(scored_gold, member, estimates.worst_cases(scored_gold, batch))
    report = plain(estimates.estimate(scored_gold, batch))
    missed = missed_in_later_gold(current_calibration(judge), scored_gold, member)
    unsampled = batch.cases.values_list("pk", flat=True)
    shown = {
        "report": report,
        "missed": readable(scored_gold, missed),
        "rubric": str(judge.rubric),
        "imported": with_imported_labels(judge.rubric, unsampled)
        if report["corrected"]["value"] is None
        else [],
        "worst": readable(scored_gold, worst.values()),
        "form": form,
    }
    return page(request, member, "calibration/estimate.html", context | shown)
