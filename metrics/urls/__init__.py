from metrics.urls import calibration, judges

urlpatterns = [*calibration.urlpatterns, *judges.urlpatterns]
api_urlpatterns = [*calibration.api_urlpatterns, *judges.api_urlpatterns]
