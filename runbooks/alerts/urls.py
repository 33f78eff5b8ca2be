from rest_framework.routers import SimpleRouter

from runbooks.alerts.api import AlertViewSet

router = SimpleRouter(trailing_slash=False)
router.register("alerts", AlertViewSet, basename="api-alert")

urlpatterns = router.urls
