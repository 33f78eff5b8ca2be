from django.urls import path
from rest_framework.routers import SimpleRouter

from ingest.api import EventDownload, EventList
from ingest.credentials.api import CredentialViewSet
from ingest.mappings.api import MappingViewSet
from ingest.probes_api import EventProbes
from ingest.senders.api import SenderViewSet
from ingest.summaries_api import EventDestinations, EventTotals, ToolSequences

router = SimpleRouter(trailing_slash=False)
router.register("credentials", CredentialViewSet, basename="api-credential")
router.register("mappings", MappingViewSet, basename="api-mapping")
router.register("senders", SenderViewSet, basename="api-sender")

urlpatterns = [
    path("events", EventList.as_view(), name="api-event-list"),
    path("events/csv", EventDownload.as_view(form="csv"), name="api-event-csv"),
    path("events/ndjson", EventDownload.as_view(form="ndjson"), name="api-event-ndjson"),
    path("events/destinations", EventDestinations.as_view()),
    path("events/probes", EventProbes.as_view()),
    path("events/sequences", ToolSequences.as_view()),
    path("events/totals", EventTotals.as_view()),
    *router.urls,
]
