from django.urls import URLPattern, URLResolver, include, path

from metrics.diagnostics.views import failure_kinds
from metrics.report.api import calibration as api
from metrics.report.planning import views as planning
from metrics.report.views import agreement, all_judges, downloads, report

_failure_pages = [
    path("", failure_kinds.failures, name="failures"),
    path("criterion/", failure_kinds.criterion_from_kind, name="criterion-from-kind"),
    path("rubric/", failure_kinds.rubric_from_kind, name="rubric-from-kind"),
]
urlpatterns = [
    path("p/<slug:project>/agreement/", agreement.agreement, name="agreement"),
    path("p/<slug:project>/rounds/plan/", planning.plan, name="plan"),
    path("p/<slug:project>/report/", all_judges.all_judges, name="assessment"),
    path("p/<slug:project>/report/-/unseal/", report.unseal, name="unseal"),
    path("p/<slug:project>/report/-/failures/<str:rubric>/", include(_failure_pages)),
    path("p/<slug:project>/report/<str:judge>/", report.one_judge, name="judge-report"),
    *(
        path(f"p/<slug:project>/report/{of}/report.{kind}", view, {"kind": kind}, f"{name}-{kind}")
        for of, view, name in [
            ("-", downloads.of_the_project, "project-report"),
            ("<str:judge>", downloads.of_a_judge, "judge-report"),
        ]
        for kind in ("html", "md")
    ),
]

_judge_calls = [
    path("", api.CalibrationView.as_view()),
    path("checks/", api.Checks.as_view()),
    path("errors/", api.Errors.as_view()),
    path("missed/", api.Missed.as_view()),
    path("fresh-review/", api.FreshReviewView.as_view()),
    path("slices/", api.Slices.as_view()),
]
_calls: list[URLPattern | URLResolver] = [
    path("agreement/", api.Agreement.as_view()),
    path("limits/<str:rubric>/", api.LimitsView.as_view()),
    path("unseal/", api.UnsealView.as_view()),
    path("calibrations/", api.Calibrations.as_view()),
    path("calibrations/<str:judge>/", include(_judge_calls)),
]
api_urlpatterns = [path("projects/<slug:project>/", include(_calls))]
