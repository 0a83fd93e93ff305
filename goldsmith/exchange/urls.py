from django.urls import path

from goldsmith.exchange import api, views

urlpatterns = [
    path("p/<slug:project>/cases/import/", views.upload, name="upload"),
    path("p/<slug:project>/cases/import/<int:upload>/", views.preview, name="import"),
    path(
        "p/<slug:project>/cases/import/labels/<int:label_import>/withdraw/",
        views.withdraw,
        name="withdraw-import",
    ),
    path("p/<slug:project>/cases/export/", views.export, name="export"),
]
api_urlpatterns = [
    path("projects/<slug:project>/imports/", api.Imports.as_view(), name="api-imports"),
    path("projects/<slug:project>/imports/<int:upload>/", api.Import.as_view(), name="api-import"),
    path(
        "projects/<slug:project>/label-imports/",
        api.LabelImports.as_view(),
        name="api-label-imports",
    ),
    path(
        "projects/<slug:project>/label-imports/<int:label_import>/withdrawal/",
        api.Withdrawal.as_view(),
        name="api-withdraw-import",
    ),
    path("projects/<slug:project>/exports/", api.Exports.as_view(), name="api-exports"),
]
