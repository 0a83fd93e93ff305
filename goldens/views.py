"""Golden datasets, a metric's history, and its releases."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header

from accounts.models import Member
from accounts.pages import lead_page, page
from goldens import stages
from goldens.forms import MoveForm, ReleaseForm
from goldens.models import Release
from goldens.overview import datasets, metric_history, metrics_of
from goldens.release_folder.archive import unpacked, usual_folder
from goldens.releases.diff import difference
from goldens.releases.making import archive_of, export_release, find_release, make_release
from goldens.releases.options import ReleaseOptions
from goldens.releases.status import (
    AFTER_DRIFT,
    describe_release,
    drifted,
    release_status,
    releases_of,
)
from goldsmith_core.web.pages import or_404, refusals_on
from metrics.calibration.overview import calibrated_versions
from metrics.judge.judges import find_judge

CARD_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


def as_download(release: Release, member: Member) -> HttpResponse:
    response = HttpResponse(export_release(release, member.user), content_type="application/zip")
    name = f"{release.metric}-release-{release.version}.zip"
    response["Content-Disposition"] = str(content_disposition_header(True, name))
    return response


@lead_page
def releases(request: HttpRequest, member: Member) -> HttpResponse:
    metrics = metrics_of(member.project)
    context = {
        "datasets": datasets(member.project),
        "metrics": metrics,
        "released": sum(1 for row in metrics if row["release"]),
        "to_release": next((row["metric"] for row in metrics if not row["release"]), None),
    }
    return page(request, member, "goldens/releases.html", context)


@lead_page
def metric(request: HttpRequest, member: Member, judge: str) -> HttpResponse:
    found, action = or_404(find_judge, member.project, judge), request.POST.get("action")
    versions = calibrated_versions(found)
    found = versions[0] if versions and "@" not in judge else found
    last = releases_of(member.project, found.slug).last()
    terms = (last.terms if last else ReleaseOptions().model_dump()) | {"application_version": ""}
    form = ReleaseForm(request.POST if action == "release" else None, initial=terms)
    moved = stages.moves_of(member.project, found.slug).last()
    now = {"stage": moved.stage, "every_days": moved.every_days} if moved else {}
    moving = MoveForm(request.POST if action == "move" else None, initial=now, auto_id="move_%s")
    with refusals_on(form):
        if form.is_valid():
            made = make_release(found, member.user, **form.asked())
            messages.success(
                request, "Nothing differs from this release." if made == last else "Released."
            )
            return redirect("release", member.project.slug, made.metric, made.version)
    with refusals_on(moving):
        if moving.is_valid():
            stages.move(member.project, found.slug, actor=member.user, **moving.cleaned_data)
            return redirect(request.path)
    history = metric_history(member.project, found.slug)
    context = {
        "form": form,
        "moving": moving,
        "judge": str(found),
        "version": found.version,
        "versions": [each.version for each in versions],
        "said": last and history["releases"][0]["verdict"].partition(". "),
        "after_drift": AFTER_DRIFT if last and drifted(last.judge) else "",
    }
    return page(request, member, "goldens/metric.html", {**history, **context})


@lead_page
def release(request: HttpRequest, member: Member, judge: str, number: int) -> HttpResponse:
    found = or_404(find_release, member.project, judge, number)
    others = releases_of(member.project, found.metric).filter(withdrawn=False).exclude(pk=found.pk)
    by_number = {str(other.version): other for other in others}
    against = by_number.get(request.GET.get("against", ""))
    status = release_status(found)
    context: dict[str, object] = {
        "release": describe_release(found, status),
        "said": found.contract["calibration"]["verdict"].partition(". "),
        "contract": found.contract,
        "stated_baseline": found.terms["baseline"],
        "folder": usual_folder(found.metric),
        "goldens": len(found.cases),
        "stale": [change for change in status.changes if change != status.revoked],
        "others": list(by_number),
    }
    if against and not found.withdrawn:
        pair = sorted([against, found], key=lambda each: each.version)
        context |= {
            "against": str(against.version),
            "diff": difference(pair[0], pair[1], member.user),
        }
    return page(request, member, "goldens/release.html", context)


@lead_page
def download(request: HttpRequest, member: Member, judge: str, number: int) -> HttpResponse:
    return as_download(or_404(find_release, member.project, judge, number), member)


@lead_page
def card(request: HttpRequest, member: Member, judge: str, number: int) -> HttpResponse:
    files = unpacked(archive_of(or_404(find_release, member.project, judge, number)), "report.html")
    return HttpResponse(files["report.html"], headers={"Content-Security-Policy": CARD_POLICY})
