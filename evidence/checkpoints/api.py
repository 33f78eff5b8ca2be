from typing import cast

import msgspec
from django.http import HttpResponse
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from evidence.checkpoints.downloads import checkpoint_file, root_key_file
from evidence.checkpoints.queries import Integrity, integrity
from trust.actors import Actor

_INTEGRITY = msgspec.json.schema(Integrity)["$defs"]["Integrity"]


class IntegrityView(APIView):
    @extend_schema(responses={200: OpenApiResponse(_INTEGRITY, "Fingerprints and times.")})
    def get(self, request: Request) -> Response:
        """The keys, the schedule of checkpoints, and how far events are sealed."""
        return Response(msgspec.to_builtins(integrity(cast(Actor, request.auth))))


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
