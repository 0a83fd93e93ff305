from django.urls import include, path

from metrics.calibration import api
from metrics.calibration.views import agreement, calibration, estimates, failures

_judge_pages = [
    path("", calibration.calibration, name="calibrate"),
    path("check/", calibration.check, name="held-out-check"),
    path("errors/", failures.errors, name="judge-errors"),
    path("slices/", failures.slices, name="judge-slices"),
    path("estimate/", estimates.estimate, name="estimate"),
]
urlpatterns = [
    path("p/<slug:project>/agreement/", agreement.agreement, name="agreement"),
    path("p/<slug:project>/calibration/", calibration.index, name="calibration"),
    path("p/<slug:project>/calibration/unseal/", calibration.unseal, name="unseal"),
    path("p/<slug:project>/calibration/of/<str:judge>/", include(_judge_pages)),
]

_judge_calls = [
    path("", api.Calibration.as_view(), name="api-calibration"),
    path("checks/", api.Checks.as_view(), name="api-checks"),
    path("errors/", api.Errors.as_view(), name="api-judge-errors"),
    path("missed/", api.Missed.as_view(), name="api-missed"),
    path("fresh-review/", api.FreshReview.as_view(), name="api-fresh-review"),
    path("slices/", api.Slices.as_view(), name="api-judge-slices"),
    path("estimate/", api.Estimate.as_view(), name="api-estimate"),
    path("worst/", api.Worst.as_view(), name="api-worst"),
    path("sample/", api.RandomSample.as_view(), name="api-random-sample"),
]
api_urlpatterns = [
    path("projects/<slug:project>/agreement/", api.Agreement.as_view(), name="api-agreement"),
    path("projects/<slug:project>/limits/<str:rubric>/", api.Limits.as_view(), name="api-limits"),
    path("projects/<slug:project>/unseal/", api.Unseal.as_view(), name="api-unseal"),
    path(
        "projects/<slug:project>/calibrations/", api.Calibrations.as_view(), name="api-calibrations"
    ),
    path("projects/<slug:project>/calibrations/<str:judge>/", include(_judge_calls)),
]
