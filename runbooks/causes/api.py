from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from runbooks.causes.containment import list_containments, set_containment
from runbooks.causes.models import Containment
from trust.api.views import ActorViewSet, validated


class ContainmentSerializer(serializers.ModelSerializer[Containment]):
    class Meta:
        model = Containment
        fields = "__all__"


class RateSerializer(serializers.Serializer[None]):
    per_hour = serializers.IntegerField(help_text="The most toggles in an hour; 0 opts out.")


class ContainmentViewSet(ActorViewSet[Containment]):
    serializer_class = ContainmentSerializer
    queryset = Containment.objects.none()
    lookup_value_regex = "[^/]+"

    def list(self, request: Request) -> Response:
        """The signals whose pages are contained automatically."""
        found = ContainmentSerializer(list_containments(self.actor), many=True)
        return Response({"results": found.data, "next": None})

    @extend_schema(request=RateSerializer, responses={204: None})
    def update(self, request: Request, pk: str) -> Response:
        """Opt a signal in or out."""
        set_containment(self.actor, pk, **validated(RateSerializer, request.data))
        return Response(status=204)
