from rest_framework.routers import SimpleRouter

from evidence.controls.api import ControlViewSet
from evidence.reviews.api import ActionItemViewSet, ReviewViewSet

router = SimpleRouter(trailing_slash=False)
router.register("action-items", ActionItemViewSet, basename="api-action-item")
router.register("controls", ControlViewSet, basename="api-control")
router.register("reviews", ReviewViewSet, basename="api-review")

urlpatterns = router.urls
