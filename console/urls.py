from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

urlpatterns = [
    *(
        path("api/v1/", include(f"{package}.urls"))
        for package in ("trust", "ingest", "fleet", "runbooks")
    ),
    path("api/schema", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("", include("console.pages.urls")),
]
