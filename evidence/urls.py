from django.urls import path
from rest_framework.routers import SimpleRouter

from evidence.checkpoints.api import CheckpointView, IntegrityView, RootKeyView
from evidence.controls.api import ControlViewSet
from evidence.packs.api import ChangeList, PackViewSet
from evidence.retention.api import HoldViewSet, RetentionView
from evidence.reviews.api import ActionItemViewSet, ReviewViewSet

router = SimpleRouter(trailing_slash=False)
router.register("action-items", ActionItemViewSet, basename="api-action-item")
router.register("controls", ControlViewSet, basename="api-control")
router.register("holds", HoldViewSet, basename="api-hold")
router.register("packs", PackViewSet, basename="api-pack")
router.register("reviews", ReviewViewSet, basename="api-review")

urlpatterns = [
    path("audit/checkpoint", CheckpointView.as_view()),
    path("audit/integrity", IntegrityView.as_view()),
    path("audit/root-key", RootKeyView.as_view()),
    path("changes", ChangeList.as_view()),
    path("retention", RetentionView.as_view()),
    *router.urls,
]
