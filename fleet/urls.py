from rest_framework.routers import SimpleRouter

from fleet.bundles.api import BundleViewSet
from fleet.deploys.api import DeployViewSet
from fleet.grants.api import GrantViewSet
from fleet.opa.api import OpaViewSet
from fleet.reviews.api import ExceptionViewSet
from fleet.runners.api import RunnerViewSet
from fleet.states.api import FleetViewSet
from fleet.toggles.api import ToggleViewSet

router = SimpleRouter(trailing_slash=False)
router.register("bundles", BundleViewSet, basename="api-bundle")
router.register("deploys", DeployViewSet, basename="api-deploy")
router.register("exceptions", ExceptionViewSet, basename="api-exception")
router.register("fleets", FleetViewSet, basename="api-fleet")
router.register("grants", GrantViewSet, basename="api-grant")
router.register("opa", OpaViewSet, basename="api-opa")
router.register("runners", RunnerViewSet, basename="api-runner")
router.register("toggles", ToggleViewSet, basename="api-toggle")

urlpatterns = router.urls
