from django.urls import include, path

from metrics.api import calibration as calibration_api
from metrics.views.calibration import (
    agreement,
    calibrations,
    estimates,
    failure_kinds,
    judge_errors,
)

_judge_pages = [
    path("", calibrations.calibration, name="calibrate"),
    path("check/", calibrations.check, name="held-out-check"),
    path("errors/", judge_errors.errors, name="judge-errors"),
    path("slices/", judge_errors.slices, name="judge-slices"),
    path("estimate/", estimates.estimate, name="estimate"),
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
    path("", calibration_api.CalibrationView.as_view(), name="api-calibration"),
    path("checks/", calibration_api.Checks.as_view(), name="api-checks"),
    path("errors/", calibration_api.Errors.as_view(), name="api-judge-errors"),
    path("missed/", calibration_api.Missed.as_view(), name="api-missed"),
    path("fresh-review/", calibration_api.FreshReviewView.as_view(), name="api-fresh-review"),
    path("slices/", calibration_api.Slices.as_view(), name="api-judge-slices"),
    path("estimate/", calibration_api.Estimate.as_view(), name="api-estimate"),
    path("worst/", calibration_api.Worst.as_view(), name="api-worst"),
    path("sample/", calibration_api.RandomSampleView.as_view(), name="api-random-sample"),
]
api_urlpatterns = [
    path(
        "projects/<slug:project>/agreement/",
        calibration_api.Agreement.as_view(),
        name="api-agreement",
    ),
    path(
        "projects/<slug:project>/limits/<str:rubric>/",
        calibration_api.LimitsView.as_view(),
        name="api-limits",
    ),
    path(
        "projects/<slug:project>/unseal/", calibration_api.UnsealView.as_view(), name="api-unseal"
    ),
    path(
        "projects/<slug:project>/calibrations/",
        calibration_api.Calibrations.as_view(),
        name="api-calibrations",
    ),
    path("projects/<slug:project>/calibrations/<str:judge>/", include(_judge_calls)),
]
