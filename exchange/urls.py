from django.urls import include, path

from exchange import api, views
from exchange.sheets import views as sheets

_pages = [
    path("import/", views.upload, name="upload"),
    path("import/<int:upload>/", views.preview, name="import"),
    path("import/labels/<int:label_import>/withdraw/", views.withdraw, name="withdraw-import"),
    path("import/cases/<int:case_import>/withdraw/", views.withdraw_cases, name="withdraw-cases"),
    path("export/", views.export, name="export"),
]
_sheets = [
    path("", sheets.make, name="make-sheet"),
    path("<int:sheet>/", sheets.download, name="download-sheet"),
    path("<int:sheet>/cancel/", sheets.cancel, name="cancel-sheet"),
]
_calls = [
    path("imports/", api.Imports.as_view()),
    path("imports/<int:upload>/", api.Import.as_view()),
    path("label-imports/", api.LabelImports.as_view()),
    path("label-imports/<int:label_import>/withdrawal/", api.Withdrawal.as_view()),
    path("case-imports/", api.CaseImports.as_view()),
    path("case-imports/<int:case_import>/withdrawal/", api.CaseWithdrawal.as_view()),
    path("exports/", api.Exports.as_view()),
]

urlpatterns = [
    path("p/<slug:project>/cases/", include(_pages)),
    path("p/<slug:project>/rounds/<int:number>/sheets/", include(_sheets)),
]
api_urlpatterns = [path("projects/<slug:project>/", include(_calls))]
