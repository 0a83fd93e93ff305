from django.urls import URLPattern, URLResolver, include, path

from metrics.api import calibration as api
from metrics.views.calibration import (
    agreement,
    calibrations,
    failure_kinds,
    judge_errors,
)

_judge_pages = [
    path("", calibrations.calibration, name="calibrate"),
    path("check/", calibrations.check, name="held-out-check"),
    path("errors/", judge_errors.errors, name="judge-errors"),
    path("slices/", judge_errors.slices, name="judge-slices"),
]
_failure_pages = [
    path("", failure_kinds.failures, name="failures"),
    path("rubric/", failure_kinds.rubric_from_kind, name="rubric-from-kind"),
]
urlpatterns = [
    path("p/<slug:project>/agreement/", agreement.agreement, name="agreement"),
    path("p/<slug:project>/calibration/", calibrations.index, name="calibration"),
    path("p/<slug:project>/calibration/unseal/", calibrations.unseal, name="unseal"),
    path("p/<slug:project>/calibration/failures/<str:rubric>/", include(_failure_pages)),
    path("p/<slug:project>/calibration/of/<str:judge>/", include(_judge_pages)),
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
