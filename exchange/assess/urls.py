from django.urls import path

from exchange.assess import api, views

urlpatterns = [
    path("assess/", views.start, name="assess"),
    path("p/<slug:project>/report/-/new/<str:rubric>/", views.first_judge, name="new-report"),
    path("p/<slug:project>/report/-/newer/", views.newer_version, name="newer-version"),
]
api_urlpatterns = [path("projects/<slug:project>/assessment/", api.AssessmentView.as_view())]
