from rest_framework.routers import SimpleRouter

from trust.audit.api import AuditViewSet
from trust.tokens.api import TokenViewSet

router = SimpleRouter(trailing_slash=False)
router.register("audit", AuditViewSet, basename="api-audit")
router.register("tokens", TokenViewSet, basename="api-token")

urlpatterns = router.urls
