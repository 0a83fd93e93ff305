from django.urls import path

from labeling.cases.browse import api, views

urlpatterns = [
    path("p/<slug:project>/cases/", views.cases, name="cases"),
    path("p/<slug:project>/cases/<int:case>/", views.case, name="case"),
]
api_urlpatterns = [
    path("projects/<slug:project>/cases/", api.Cases.as_view()),
    path("projects/<slug:project>/cases/<int:case>/", api.OneCase.as_view()),
]
