from rest_framework.routers import SimpleRouter

from fleet.runners.api import RunnerViewSet
from fleet.toggles.api import ToggleViewSet

router = SimpleRouter(trailing_slash=False)
router.register("runners", RunnerViewSet, basename="api-runner")
router.register("toggles", ToggleViewSet, basename="api-toggle")

urlpatterns = router.urls
