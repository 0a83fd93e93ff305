"""Golden datasets, a metric's history, and its releases."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header

from accounts.models import Member
from accounts.pages import lead_page, page
from goldens import stages
from goldens.forms import JudgesForm, MoveForm, ReleaseForm
from goldens.models import JointRelease, Release
from goldens.overview import datasets, metric_history, metrics_of
from goldens.release_folder.archive import unpacked, usual_folder
from goldens.releases.diff import difference
from goldens.releases.joint import (
    describe_joint_release,
    export_joint_release,
    find_joint_release,
    release_together,
)
from goldens.releases.making import archive_of, export_release, find_release, make_release
from goldens.releases.options import ReleaseOptions
from goldens.releases.provisional import offer_of
from goldens.releases.status import (
    AFTER_DRIFT,
    describe_release,
    drifted,
    release_status,
    releases_of,
)
from goldsmith_core.web.pages import or_404, refusals_on
from metrics.calibration.overview import calibrated_versions
from metrics.calibration.scored_gold import reader_for, scored_gold_of
from metrics.judge.judges import find_judge, latest_judges
from metrics.report.result import JudgeResult

JOINT_LISTED = 10
CARD_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


def as_download(release: Release | JointRelease, member: Member) -> HttpResponse:
    if isinstance(release, JointRelease):
        files, of = export_joint_release(release, member.user), member.project.slug
    else:
        files, of = export_release(release, member.user), release.metric
    response = HttpResponse(files, content_type="application/zip")
    name = f"{of}-release-{release.version}.zip"
    response["Content-Disposition"] = str(content_disposition_header(True, name))
    return response


@lead_page
def releases(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    judges = {judge.slug: judge for judge in latest_judges(project)}
    form = JudgesForm(request.POST if request.method == "POST" else None, list(judges))
    with refusals_on(form):
        if form.is_valid():
            asked = dict(form.cleaned_data)
            made = release_together([judges[n] for n in asked.pop("judge")], member.user, **asked)
            if isinstance(made, JointRelease):
                return redirect("joint-release", project.slug, made.version)
            return redirect("release", project.slug, made.metric, made.version)
    read_gold = reader_for(list(judges.values()))
    offers = {name: offer_of(JudgeResult(read_gold(judge))) for name, judge in judges.items()}
    metrics = [
        {**row, **offers[row["metric"]], "criterion": judges[row["metric"]].rubric.spec.name}
        for row in metrics_of(project, read_gold)
    ]
    # At first, one judge of each criterion.
    able = {judges[name].rubric.slug: name for name, offer in offers.items() if offer["can_gate"]}
    ticked = (request.POST if form.is_bound else request.GET).getlist("judge")
    joint = project.joint_releases.defer("archive").order_by("-version")
    context = {
        "datasets": datasets(project),
        "metrics": metrics,
        "released": sum(1 for row in metrics if row["release"]),
        "form": form,
        "ticked": ticked if ticked or form.is_bound else list(able.values()),
        "to_accept": any(offer["to_accept"] for offer in offers.values()),
        "joint": [(each.version, list(each.contract["judges"])) for each in joint[:JOINT_LISTED]],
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
        "offer": offer_of(JudgeResult(scored_gold_of(found))),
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
def joint_release(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    found = describe_joint_release(or_404(find_joint_release, member.project, number))
    context = {"release": found, "folder": usual_folder(member.project.slug)}
    return page(request, member, "goldens/joint_release.html", context)


@lead_page
def joint_download(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    return as_download(or_404(find_joint_release, member.project, number), member)


@lead_page
def card(request: HttpRequest, member: Member, judge: str, number: int) -> HttpResponse:
    files = unpacked(archive_of(or_404(find_release, member.project, judge, number)), "report.html")
    return HttpResponse(files["report.html"], headers={"Content-Security-Policy": CARD_POLICY})
