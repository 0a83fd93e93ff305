from django.urls import include, path

from labeling.rounds import api, views

_pages = [
    path("", views.round_list, name="rounds"),
    path("new/", views.new_round, name="new-round"),
    path("imported-at-random/", views.imported_at_random, name="imported-at-random"),
    path("<int:number>/", views.one_round, name="round"),
]
_calls = [
    path("", api.Rounds.as_view()),
    path("plan/", api.PlanView.as_view()),
    path("imported-at-random/", api.ImportedAtRandom.as_view()),
    path("<int:number>/", api.OneRound.as_view()),
    path("<int:number>/cases/", api.RoundCases.as_view()),
]

urlpatterns = [path("p/<slug:project>/rounds/", include(_pages))]
api_urlpatterns = [path("projects/<slug:project>/rounds/", include(_calls))]
