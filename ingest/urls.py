from django.urls import path
from rest_framework.routers import SimpleRouter

from ingest.api import EventList
from ingest.credentials.api import CredentialViewSet

router = SimpleRouter(trailing_slash=False)
router.register("credentials", CredentialViewSet, basename="api-credential")

urlpatterns = [path("events", EventList.as_view(), name="api-event-list"), *router.urls]
