from django.urls import path

from console.pages.evidence import audit, changes, integrity, packs, retention

urlpatterns = [
    path("audit", audit.audit, name="audit"),
    path("audit/integrity", integrity.show, name="integrity"),
    path("audit/checkpoint", integrity.checkpoint, name="checkpoint"),
    path("audit/root-key", integrity.root_key, name="root-key"),
    path("packs", packs.packs, name="packs"),
    path("packs/changes", changes.changes, name="changes"),
    path("packs/<int:pack_id>", packs.pack, name="pack"),
    path("packs/<int:pack_id>/download", packs.download, name="pack-download"),
    path("packs/of/<str:kind>/<int:number>", packs.export, name="pack-of"),
    path("retention", retention.retention, name="retention"),
    path("retention/holds/<int:hold_id>/release", retention.release, name="hold-release"),
]
