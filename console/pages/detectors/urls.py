from django.urls import path

from console.pages.detectors import detector, detectors, rules

urlpatterns = [
    path("detectors", detectors.detectors, name="detectors"),
    path("detectors/containment/<str:signal>", detectors.contain, name="containment"),
    path("detectors/previews/<id:preview_id>", detector.preview, name="detector-preview"),
    path("detectors/rules/new", rules.new_rule, name="rule-new"),
    path("detectors/<str:name>", detector.detector, name="detector"),
    path("detectors/<str:name>/switch", detector.switch, name="detector-switch"),
    path("detectors/<str:name>/remove", rules.remove, name="rule-remove"),
]
