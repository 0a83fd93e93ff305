"""The pages of batches: all of them with the watch and the re-checks, one, and A against B."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import Member
from accounts.pages import lead_page, page
from goldens import rechecks
from goldens.batches import comparison, regressions, sampling
from goldens.batches.charts import drift_chart, trend_chart
from goldens.batches.forms import SampleForm, WatchForm
from goldens.batches.links import batch_path
from goldens.batches.overview import Row, in_production, rows_of, usual_judge
from goldens.batches.pass_rate import BatchResult, left_out_of, result_of
from goldens.batches.report_types import WatchReport
from goldens.batches.watch import switching, treating
from goldens.batches.watch.alarm_thresholds import REMEMBERED
from goldens.batches.watch.reports import charted, watch_report
from goldens.models import Release, Watch
from goldens.releases.status import AFTER_DRIFT, drifted, releases_of
from goldsmith_core.web.pages import or_404, paged, refusals_on
from labeling.cases.batches import find_batch, is_monitor_batch
from labeling.models.cases import Batch
from labeling.rounds.samples import with_imported_labels
from metrics.calibration.calibrations import threshold_of
from metrics.judge.judges import latest_judges
from metrics.judge.models import Judge
from metrics.judge.views.frame import to_round
from metrics.report.errors import describe_scored
from metrics.report.views.case_cards import readable
from metrics.runs import workers
from metrics.stats.figures import plain

BATCHES_A_PAGE, ANSWERS_A_PAGE = 13, 5
Context = dict[str, Any]


def _judge(request: HttpRequest, member: Member) -> Judge | None:
    return or_404(usual_judge, member.project, request.GET.get("judge", ""))


def _about(judge: Judge) -> Context:
    return {
        "judge": str(judge),
        "metric": judge.slug,
        "version": judge.version,
        "threshold": threshold_of(judge),
        "can_be_run": switching.can_be_run(judge),
    }


def _released(judge: Judge) -> tuple[Release | None, Watch | None]:
    """The metric's last release and its watch, if that release is of this version."""
    release = releases_of(judge.project, judge.slug).last()
    if release is None or release.judge_id != judge.pk:
        return None, None
    return release, judge.project.watches.filter(metric=judge.slug).first()


def _pair(batches: Sequence[Batch]) -> Context:
    """The choice of two batches, of these that come newest first. Experiments are preferred."""
    names = [batch.name for batch in batches]
    experiments = [batch.name for batch in batches if batch.experiment]
    usual = experiments if len(experiments) > 1 else names
    return {"names": names, "a": usual[1], "b": usual[0]} if len(usual) > 1 else {}


@lead_page
def batches(request: HttpRequest, member: Member) -> HttpResponse:
    project, action = member.project, request.POST.get("action")
    if (judge := _judge(request, member)) is None:
        return page(request, member, "goldens/batches/list.html", {})
    release, watch = _released(judge)
    settings = watch_report(watch) if watch else None
    form = WatchForm(
        request.POST if action == "on" else None,
        initial=dict(settings or {"sample": switching.USUAL_SAMPLE}),
    )
    if not switching.has_prices(judge):
        del form.fields["budget"]
    if form.is_valid():
        with refusals_on(form):
            given = form.cleaned_data | {"reviewers": form.cleaned_data["reviewers"] or 0}
            switching.switch_on(project, judge.slug, member.user, **given)
            return redirect(request.get_full_path())
    if action in ("off", "recheck"):
        act = switching.switch_off if action == "off" else rechecks.start
        act(project, judge.slug, member.user)
        return redirect(request.get_full_path())
    report = settings if settings and settings["on"] else None
    every = list(project.batches.order_by("-pk"))
    shown, pager = paged(request, every, BATCHES_A_PAGE)
    rows = rows_of(judge, shown, report)
    trend: Any = charted(report["batches"])[-REMEMBERED:] if report else in_production(rows)[::-1]
    versions = [judge, usual_judge(project, judge.slug) or judge, *latest_judges(project)]
    context = {
        "judges": sorted({(each.slug, each.version) for each in versions}),
        "rows": rows,
        "pager": pager,
        "latest": next(iter(in_production(rows)), None) if pager["number"] == 1 else None,
        "released": release is not None,
        "form": form,
    }
    context |= _about(judge) | _pair(every) | _charts(trend)
    context |= (_of_the_watch(judge, report) if report else {}) | _rechecks(release)
    return page(request, member, "goldens/batches/list.html", context)


def _of_the_watch(judge: Judge, report: WatchReport) -> Context:
    def links(names: list[str]) -> list[Context]:
        return [{"batch": n, "url": batch_path(judge.project, str(judge), n)} for n in names]

    return {
        "watched": True,
        "alarms": [{**alarm, "batches": links(alarm["batches"])} for alarm in report["alarms"]],
        "notice": "" if workers.any_alive() else workers.NO_WORKER,
    }


def _charts(rows: list[Row]) -> Context:
    if len(rows) < 2:
        return {}
    names = [row["batch"] for row in rows]

    def line(name: str, key: str = "value") -> list[float | None]:
        return [row[name].get(key) for row in rows]

    rates = [line("corrected"), line("raw"), line("corrected", "low"), line("corrected", "high")]
    errors = [line("false_pass_rate"), line("false_fail_rate")]
    return {
        "rates_chart": trend_chart(names, rates, "The judge's and the corrected pass rate"),
        "errors_chart": trend_chart(names, errors, "The judge's two error rates"),
    }


def _rechecks(release: Release | None) -> Context:
    if release is None:
        return {}
    rows = rechecks.latest_rechecks(release.project, release.metric)
    measured = [row for row in reversed(rows) if "false_pass_rate" in row]
    return {
        "rechecks": rows,
        "after_drift": AFTER_DRIFT if drifted(release.judge) else "",
        "last_recheck": measured and measured[-1]["finding"],
        "drift_chart": measured and drift_chart(measured),
    }


@lead_page
def batch(request: HttpRequest, member: Member) -> HttpResponse:
    project, action = member.project, request.POST.get("action")
    judge, newest = _judge(request, member), project.batches.order_by("pk").last()
    if judge is None or newest is None:
        raise Http404
    found = or_404(find_batch, project, request.GET.get("batch", newest.name))
    if action in ("keep", "remove", "add", "leave-out"):
        messages.success(
            request, _act_on(found, judge, member, action, request.POST.get("case", ""))
        )
        return redirect(request.get_full_path())
    form = SampleForm(request.POST or None, initial={"size": sampling.SAMPLE})
    if form.is_valid():
        with refusals_on(form):
            opened = sampling.open_sample(judge, found, member.user, **form.cleaned_data)
            return to_round(request, *opened)
    result, is_monitor = result_of(judge, found), is_monitor_batch(found)
    watch = project.watches.filter(metric=judge.slug, on=True).first()
    rows = watch_report(watch)["batches"] if watch else []
    is_unsampled = result.corrected.value is None
    context = {
        "report": plain(result.report()),
        "rounds": sampling.rounds_under_way(judge, [found]),
        "form": form,
        "rubric": str(judge.rubric),
        "imported": with_imported_labels(judge.rubric, result.cases) if is_unsampled else [],
        "left_out": left_out_of(result.figures(final=True)),
        "to_score": switching.can_be_run(judge) and not (result.passed or result.all_decided),
        "in_production": is_monitor and not found.experiment,
        "experiment": found.experiment,
        "released": is_monitor and releases_of(project, judge.slug).exists(),
        "watched": next((row for row in rows if row["batch"] == found.name), None),
    }
    context |= _about(judge) | _answers(request, member, result)
    return page(request, member, "goldens/batches/batch.html", context)


def _act_on(batch: Batch, judge: Judge, member: Member, action: str, case: str) -> str:
    """Returns what was done, in words."""
    project, user = member.project, member.user
    if action == "leave-out":
        return treating.leave_out(batch, user)
    if action == "add":
        treating.watch_now(switching.find_watch(project, judge.slug), batch, user)
        return "The watch takes it up in a few seconds."
    release = switching.last_release(project, judge.slug)
    regressions.set_regression_golden(release, case, user, keep=action == "keep")
    return f"Done. Release {judge.slug} again, so that CI gets the change."


def _answers(request: HttpRequest, member: Member, result: BatchResult) -> Context:
    """A page of the failing answers, or of the judge's errors. The lead is exposed to them."""
    scored_gold, failing = result.scored_gold, result.failing()
    missed = regressions.missed_cases(scored_gold, result.batch)
    only_missed = "missed" in request.GET
    case_ids, pager = paged(request, missed if only_missed else failing, ANSWERS_A_PAGE)
    cards = describe_scored(scored_gold, member, case_ids)
    wrong = sorted(cards.keys() & missed)
    cards |= {row["id"]: row for row in regressions.describe_missed(scored_gold, member, wrong)}
    by_people = sum(result.passed[case_id] for case_id in failing)
    return {
        "answers": readable(scored_gold, cards.values()),
        "pager": pager,
        "failed": {"by_the_judge": len(failing) - by_people, "only_by_people": by_people},
        "missed": len(missed),
        "only_missed": only_missed,
    }


@lead_page
def compare(request: HttpRequest, member: Member) -> HttpResponse:
    project, judge = member.project, _judge(request, member)
    pair = _pair(list(project.batches.order_by("-pk")))
    if judge is None or not pair:
        return page(request, member, "goldens/batches/compare.html", {"has_judge": bool(judge)})
    a, b = (request.GET.get(side, pair[side]) for side in "ab")
    context = _about(judge) | pair | {"a": a, "b": b}
    if a == b:
        return page(request, member, "goldens/batches/compare.html", context)
    two = or_404(comparison.two_batches, judge, a, b)
    form = SampleForm(request.POST or None, initial={"size": sampling.SAMPLE_OF_EACH})
    if form.is_valid():
        with refusals_on(form):
            opened = sampling.sample_both(judge, two, member.user, **form.cleaned_data)
            return to_round(request, *opened)
    both = comparison.TwoBatches(judge, two)
    report = both.report()
    context |= {
        "report": report,
        "sides": [
            {**side, "letter": letter, "url": batch_path(project, str(judge), side["batch"])}
            for letter, side in (("A", report["a"]), ("B", report["b"]))
        ],
        "said": report["finding"].partition(". "),
        "rounds": report["waits_for_rounds"],
        "raw": comparison.points(report["raw_difference"]),
        "corrected": comparison.points(report["corrected_difference"]),
        "changed": both.changed_inputs(member).items() if "cases" in request.GET else None,
        "form": form,
    }
    return page(request, member, "goldens/batches/compare.html", context)
