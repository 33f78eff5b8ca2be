from django.urls import path

from console.pages.evidence import audit

urlpatterns = [
    path("audit", audit.audit, name="audit"),
]
