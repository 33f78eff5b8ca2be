from rest_framework.routers import SimpleRouter

from trust.audit.api import AuditViewSet
from trust.people.api import PersonViewSet
from trust.tokens.api import TokenViewSet

router = SimpleRouter(trailing_slash=False)
router.register("audit", AuditViewSet, basename="api-audit")
router.register("people", PersonViewSet, basename="api-person")
router.register("tokens", TokenViewSet, basename="api-token")

urlpatterns = router.urls
