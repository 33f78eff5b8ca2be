from django.urls import path

from console.pages.sources import mappings, setups, sources

urlpatterns = [
    path("sources", sources.sources, name="sources"),
    path("sources/upload", sources.upload, name="upload"),
    path("sources/setup/<str:name>", setups.setup, name="source-setup"),
    path("sources/mappings/new", mappings.editor, name="mapping-new"),
    path("sources/mappings/<str:name>", mappings.editor, name="mapping"),
    path("sources/mappings/<str:name>/remove", mappings.remove, name="mapping-remove"),
]
