from django.urls import include, path, re_path

from console.server.openapi import schema
from trust.api.errors import no_such_route

urlpatterns = [
    *(
        path("api/v1/", include(f"{package}.urls"))
        for package in ("trust", "ingest", "fleet", "runbooks", "evidence")
    ),
    path("api/schema", schema, name="api-schema"),
    path("", include("console.pages.urls")),
    re_path(r"^(?:api|control|v1)/", no_such_route),
]
handler500 = "console.pages.access.server_error"
