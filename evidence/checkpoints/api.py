from typing import cast

from django.http import HttpResponse
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.request import Request
from rest_framework.views import APIView

from evidence.checkpoints.downloads import checkpoint_file, root_key_file
from trust.actors import Actor


class CheckpointView(APIView):
    @extend_schema(responses={200: OpenApiResponse({"type": "object"}, "A signed document.")})
    def get(self, request: Request) -> HttpResponse:
        """A signed checkpoint of the audit log as it is now, to keep outside the install."""
        return checkpoint_file(cast(Actor, request.auth))


class RootKeyView(APIView):
    @extend_schema(responses={(200, "application/x-pem-file"): str})
    def get(self, request: Request) -> HttpResponse:
        """The public root key, against which packs and checkpoints are verified."""
        return root_key_file(cast(Actor, request.auth))
