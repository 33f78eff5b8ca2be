from django.conf import settings
from django.urls import include, path, register_converter
from django.urls.converters import IntConverter

from console.pages import api_docs, overview


class RowId(IntConverter):
    """Few enough digits for any database's integers."""

    regex = "[0-9]{1,18}"


register_converter(RowId, "id")

urlpatterns = [
    path("", overview.overview, name="overview"),
    path("api/docs", api_docs.api_docs, name="api-docs"),
    path("", include("console.pages.alerts.urls")),
    path("", include("console.pages.channels.urls")),
    path("", include("console.pages.detectors.urls")),
    path("", include("console.pages.evidence.urls")),
    path("", include("console.pages.people.urls")),
    path("", include("console.pages.policy.urls")),
    path("", include("console.pages.reviews.urls")),
    path("", include("console.pages.runbooks.urls")),
    path("", include("console.pages.signals.urls")),
    path("", include("console.pages.sources.urls")),
]
if settings.DEMO:
    urlpatterns.append(path("", include("console.pages.demo")))
