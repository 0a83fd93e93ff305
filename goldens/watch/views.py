"""The watch's page, the cases that its judge missed, and A against B."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import Member
from accounts.pages import lead_page, page
from goldens.watch import comparison, regressions, switching, treating
from goldens.watch.alarm_thresholds import REMEMBERED
from goldens.watch.forms import SampleOfBothForm, WatchForm
from goldens.watch.report_types import BatchRow
from goldens.watch.reports import charted, watch_report
from goldsmith_core.plurals import counted
from goldsmith_core.web.pages import or_404, paged, posted, refusals_on
from labeling.cases.batches import batch_if_named, find_batch, is_monitor_batch
from metrics.calibration.scored_gold import scored_gold_of
from metrics.judge.judges import find_judge, latest_judges
from metrics.runs import workers
from metrics.views.case_cards import readable
from metrics.views.charts import trend_chart

BATCHES_A_PAGE = 13


def _released(request: HttpRequest, member: Member) -> tuple[str, list[str]]:
    """The metric to show (from the URL, or else a watched one), and all released metrics."""
    project = member.project
    metrics = sorted(set(project.releases.values_list("metric", flat=True)))
    watched = project.watches.filter(on=True).order_by("pk").values_list("metric", flat=True)
    metric = request.GET.get("judge") or watched.first() or next(iter(metrics), "")
    if metric and metric not in metrics:
        raise Http404
    return metric, metrics


@lead_page
def watch(request: HttpRequest, member: Member) -> HttpResponse:
    project, (metric, metrics) = member.project, _released(request, member)
    if not metric:
        return page(request, member, "goldens/watch.html", {})
    found, action = project.watches.filter(metric=metric).first(), request.POST.get("action")
    report = watch_report(found) if found else None
    form = WatchForm(
        request.POST if action == "on" else None,
        initial=dict(report or {"sample": switching.USUAL_SAMPLE}),
    )
    judge = switching.last_release(project, metric).judge
    if not switching.has_prices(judge):
        del form.fields["budget"]
    if form.is_valid():
        with refusals_on(form):
            given = form.cleaned_data | {"reviewers": form.cleaned_data["reviewers"] or 0}
            switching.switch_on(project, metric, member.user, **given)
            return redirect(request.get_full_path())
    if action == "off":
        switching.switch_off(project, metric, member.user)
        return redirect(request.get_full_path())
    if action in ("add", "leave-out"):
        batch, done = find_batch(project, request.POST.get("batch", "")), "Done."
        if action == "add":
            treating.watch_now(switching.find_watch(project, metric), batch, member.user)
        else:
            done = treating.leave_out(batch, member.user)
        messages.success(request, f"{done} This page is updated in a few seconds.")
        return redirect(request.get_full_path())
    context: dict[str, object] = {
        "metric": metric,
        "metrics": metrics,
        "form": form,
        "imported": not switching.can_be_run(judge),
    }
    if report:
        rows, pager = paged(request, report["batches"][::-1], BATCHES_A_PAGE)
        context |= {"report": report, "rows": rows, "pager": pager}
        context |= _charts(charted(report["batches"])[-REMEMBERED:])
        context["notice"] = workers.NO_WORKER if report["on"] and not workers.any_alive() else ""
    return page(request, member, "goldens/watch.html", context)


def _charts(rows: list[BatchRow]) -> dict[str, object]:
    names, shown = [row["batch"] for row in rows], [dict(row) for row in rows]

    def line(name: str, key: str = "value") -> list[float | None]:
        return [row[name].get(key) for row in shown]  # type: ignore[attr-defined]

    rates = [line("corrected"), line("raw"), line("corrected", "low"), line("corrected", "high")]
    errors = [line("false_pass_rate"), line("false_fail_rate")]
    return {
        "rates_chart": trend_chart(names, rates, "The judge's and the corrected pass rate"),
        "errors_chart": trend_chart(names, errors, "The judge's two error rates"),
    }


@lead_page
def missed(request: HttpRequest, member: Member) -> HttpResponse:
    release = or_404(switching.last_release, member.project, _released(request, member)[0])
    if request.method == "POST":
        key, keep = request.POST.get("case", ""), request.POST.get("action") != "remove"
        regressions.set_regression_golden(release, key, member.user, keep=keep)
        messages.success(
            request, f"Done. Release {release.metric} again, so that CI gets the change."
        )
        return redirect(request.get_full_path())
    batch = or_404(batch_if_named, member.project, request.GET.get("batch"))
    scored_gold = scored_gold_of(release.judge)
    case_ids, pager = paged(request, regressions.missed_cases(scored_gold, release, batch))
    context = {
        "metric": release.metric,
        "release": release.version,
        "where": str(batch) if batch else "the monitor batches",
        "missed": readable(scored_gold, regressions.describe_missed(scored_gold, member, case_ids)),
        "pager": pager,
    }
    return page(request, member, "goldens/missed.html", context)


@lead_page
def compare(request: HttpRequest, member: Member) -> HttpResponse:
    project, asked = member.project, request.GET
    names = list(project.batches.order_by("-pk").values_list("name", flat=True))
    judges = [judge.slug for judge in latest_judges(project)]
    if len(names) < 2 or not judges:
        return page(request, member, "goldens/compare.html", {"judges": judges})
    judge = or_404(find_judge, project, asked.get("judge") or _usual_judge(member, judges))
    a, b = asked.get("a", names[1]), asked.get("b", names[0])
    context: dict[str, object] = {
        "judges": list(dict.fromkeys([str(judge), *map(str, latest_judges(project))])),
        "judge": str(judge),
        "batches": names,
        "a": a,
        "b": b,
    }
    if a == b:
        return page(request, member, "goldens/compare.html", context)
    batches, form = or_404(comparison.two_batches, judge, a, b), SampleOfBothForm(posted(request))
    if "leave-out" in request.POST:
        batch = find_batch(project, request.POST["leave-out"])
        messages.success(request, treating.leave_out(batch, member.user))
        return redirect(request.get_full_path())
    if form.is_valid():
        with refusals_on(form):
            round, cases = comparison.sample_both(judge, batches, member.user, **form.cleaned_data)
            messages.success(request, f"Round {round.number} has {counted(cases, 'case')}.")
            return redirect("round", project.slug, round.number)
    both = comparison.TwoBatches(judge, batches)
    report = both.report()
    context |= {
        "report": report,
        "in_production": [b.name for b in batches if not b.experiment and is_monitor_batch(b)],
        "raw": comparison.points(report["raw_difference"]),
        "corrected": comparison.points(report["corrected_difference"]),
        "changed": both.changed_inputs(member).items() if "cases" in asked else None,
        "form": form,
    }
    return page(request, member, "goldens/compare.html", context)


def _usual_judge(member: Member, judges: list[str]) -> str:
    """The last released judge, since a later version may be an uncalibrated draft."""
    release = member.project.releases.defer("archive", "cases").order_by("pk").last()
    return str(release.judge) if release else judges[0]
