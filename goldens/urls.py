from django.urls import path

from goldens import api, views

urlpatterns = [path("p/<slug:project>/releases/", views.releases, name="releases")]
api_urlpatterns = [
    path("projects/<slug:project>/goldens/", api.Goldens.as_view(), name="api-goldens")
]
