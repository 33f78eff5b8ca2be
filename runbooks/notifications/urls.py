from rest_framework.routers import SimpleRouter

from runbooks.notifications.api import ChannelViewSet

router = SimpleRouter(trailing_slash=False)
router.register("channels", ChannelViewSet, basename="api-channel")

urlpatterns = router.urls
