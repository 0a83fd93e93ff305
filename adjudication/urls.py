from django.urls import include, path

from adjudication import api, views

_pages = [
    path("disputes/", views.dispute_list, name="disputes"),
    path("disputes/<int:dispute>/", views.one_dispute, name="dispute"),
    path("disputes/settle/<str:rubric>/", views.settle, name="settle"),
    path("disputes/causes/<str:rubric>/", views.cause_tables, name="causes"),
    path("disputes/reports/", views.report_list, name="reports"),
    path("disputes/reports/<int:report>/", views.decide_report, name="report"),
    path("rubrics/<str:rubric>/examples/", views.add_examples, name="add-examples"),
    path("feedback/", views.feedback, name="feedback"),
]
_project_calls = [
    path("disputes/", api.Disputes.as_view()),
    path("rubrics/<str:rubric>/settle/", api.Settle.as_view()),
    path("rubrics/<str:rubric>/causes/", api.Causes.as_view()),
    path("reports/", api.Reports.as_view()),
    path("reports/<int:report>/", api.OneReport.as_view()),
    path("feedback/", api.Feedback.as_view()),
]
_dispute_calls = [
    path("", api.OneDispute.as_view()),
    path("ruling/", api.rule),
    path("exclude/", api.exclude),
    path("another-label/", api.another_label),
    path("answer/", api.answer),
    path("reopen/", api.reopen),
]

urlpatterns = [path("p/<slug:project>/", include(_pages))]
api_urlpatterns = [
    path("projects/<slug:project>/", include(_project_calls)),
    path("disputes/<int:dispute>/", include(_dispute_calls)),
]
