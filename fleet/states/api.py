from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from fleet.bundles.drafting import Draft, draft_bundle
from fleet.states.models import Fleet
from fleet.states.queries import get_fleet, list_fleets
from trust.api.paging import Paging
from trust.api.views import ActorViewSet


class FleetSerializer(serializers.ModelSerializer[Fleet]):
    version = serializers.CharField(allow_null=True)

    class Meta:
        model = Fleet
        fields = ("name", "version", "mode", "revision")


class DraftSerializer(serializers.Serializer[Draft]):
    source = serializers.CharField()  # type: ignore[assignment]
    calls = serializers.IntegerField()
    left_out = serializers.IntegerField(help_text="Calls seen that the draft would deny.")


class ByName(Paging):
    ordering = "name"


class FleetViewSet(ActorViewSet[Fleet]):
    serializer_class = FleetSerializer
    queryset = Fleet.objects.none()
    pagination_class = ByName
    lookup_field = "name"
    lookup_value_regex = "[^/]+"

    def list(self, request: Request) -> Response:
        """Fleets, by name, with the version and mode in force in each."""
        return self.paged(list_fleets(self.actor))

    def retrieve(self, request: Request, name: str) -> Response:
        """One fleet."""
        return Response(FleetSerializer(get_fleet(self.actor, name)).data)

    @extend_schema(responses=DraftSerializer)
    @action(detail=True)
    def draft(self, request: Request, name: str) -> Response:
        """A bundle that allows what the fleet did in the last seven days. Nothing is saved."""
        return Response(DraftSerializer(draft_bundle(self.actor, name)).data)
