from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from trust.actors import DEFAULT_FLEET, Right, Role
from trust.api.views import ActorViewSet, validated
from trust.tokens.actions import (
    MAX_DAYS,
    MAX_OVERLAP_HOURS,
    OVERLAP_HOURS,
    create_token,
    revoke_token,
    rotate_token,
)
from trust.tokens.models import Token
from trust.tokens.queries import visible_tokens


class TokenSerializer(serializers.ModelSerializer[Token]):
    state = serializers.CharField(help_text="active, expiring, rotated, expired or revoked.")

    class Meta:
        model = Token
        fields = (
            *("id", "kind", "name", "fleet", "tenants", "roles", "prefix", "state"),
            *("created_by", "created_at", "expires_at", "last_used_at", "rotated_at"),
            *("revoked_at", "registered_by"),
        )


class MintedTokenSerializer(TokenSerializer):
    token = serializers.CharField(default="", help_text="Shown this once.")

    class Meta(TokenSerializer.Meta):
        fields = (*TokenSerializer.Meta.fields, "token")  # type: ignore[assignment]


class NewTokenSerializer(serializers.Serializer[None]):
    kind = serializers.ChoiceField(Token.Kind.values)
    name = serializers.CharField()
    fleet = serializers.CharField(default=DEFAULT_FLEET)
    tenants = serializers.ListField(child=serializers.CharField(), allow_null=True, default=None)
    roles = serializers.ListField(
        child=serializers.ChoiceField([role.value for role in Role]), allow_null=True, default=None
    )
    days = serializers.IntegerField(min_value=1, max_value=MAX_DAYS, allow_null=True, default=None)


class TokenRotationSerializer(serializers.Serializer[None]):
    overlap_hours = serializers.IntegerField(
        min_value=0, max_value=MAX_OVERLAP_HOURS, default=OVERLAP_HOURS
    )


class TokenViewSet(ActorViewSet[Token]):
    serializer_class = TokenSerializer
    queryset = Token.objects.none()

    def list(self, request: Request) -> Response:
        """Your tokens; for an admin, all tokens."""
        self.actor.require(Right.VIEW)
        return self.paged(visible_tokens(self.actor))

    @extend_schema(request=NewTokenSerializer, responses={201: MintedTokenSerializer})
    def create(self, request: Request) -> Response:
        """Mint a token for yourself or, as an admin, for a runner, a shipper or enrolment."""
        token, secret = create_token(self.actor, **validated(NewTokenSerializer, request.data))
        return Response({**TokenSerializer(token).data, "token": secret}, status=201)

    @extend_schema(request=TokenRotationSerializer, responses={201: MintedTokenSerializer})
    @action(detail=True, methods=["post"])
    def rotate(self, request: Request, pk: str) -> Response:
        """Mint a successor. The old token works until the overlap ends."""
        terms = validated(TokenRotationSerializer, request.data)
        token, secret = rotate_token(self.actor, int(pk), **terms)
        return Response({**TokenSerializer(token).data, "token": secret}, status=201)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def revoke(self, request: Request, pk: str) -> Response:
        """End a token at once."""
        return Response(TokenSerializer(revoke_token(self.actor, int(pk))).data)
