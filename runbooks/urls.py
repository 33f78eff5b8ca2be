from rest_framework.routers import SimpleRouter

from runbooks.alerts.api import AlertViewSet
from runbooks.notifications.api import ChannelViewSet

router = SimpleRouter(trailing_slash=False)
router.register("alerts", AlertViewSet, basename="api-alert")
router.register("channels", ChannelViewSet, basename="api-channel")

urlpatterns = router.urls
