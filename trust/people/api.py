from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from trust.actors import Right, Role
from trust.api.views import ActorViewSet, validated
from trust.errors import NotFound
from trust.people import invitations
from trust.people.actions import set_active
from trust.people.models import User


class PersonSerializer(serializers.ModelSerializer[User]):
    is_invited = serializers.BooleanField(help_text="The invitation is still to be taken up.")
    single_sign_on = serializers.SerializerMethodField()
    totp = serializers.SerializerMethodField()

    class Meta:
        model = User
        fields = (
            *("id", "name", "roles", "tenants", "is_active", "automation", "is_invited"),
            *("sponsor", "single_sign_on", "totp", "created_at", "last_login"),
        )

    def get_single_sign_on(self, user: User) -> bool:
        return bool(user.subject)

    def get_totp(self, user: User) -> bool:
        return bool(user.totp_secret)


class InvitedPersonSerializer(PersonSerializer):
    link = serializers.CharField(default="", help_text="Shown this once. It works once.")

    class Meta(PersonSerializer.Meta):
        fields = (*PersonSerializer.Meta.fields, "link")  # type: ignore[assignment]


class InvitationSerializer(serializers.Serializer[None]):
    name = serializers.CharField()
    roles = serializers.ListField(child=serializers.ChoiceField([role.value for role in Role]))
    tenants = serializers.ListField(child=serializers.CharField(), allow_null=True, default=None)


class PersonViewSet(ActorViewSet[User]):
    serializer_class = PersonSerializer
    queryset = User.objects.none()

    def list(self, request: Request) -> Response:
        """Everyone with an account, for an admin."""
        self.actor.require(Right.ADMINISTER, tenant="")
        return self.paged(User.objects.all())

    @extend_schema(request=InvitationSerializer, responses={201: InvitedPersonSerializer})
    def create(self, request: Request) -> Response:
        """Invite a person. Hand them the link yourself."""
        self.actor.require(Right.ADMINISTER, tenant="")
        terms = validated(InvitationSerializer, request.data)
        return _invited(*invitations.invite(self.actor, **terms))

    @extend_schema(request=None, responses={201: InvitedPersonSerializer})
    @action(detail=True, methods=["post"])
    def invite(self, request: Request, pk: str) -> Response:
        """Replace the link of an invitation that is still open."""
        return _invited(*invitations.invite_again(self.actor, self._name(pk)))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def disable(self, request: Request, pk: str) -> Response:
        """End a person's sign-ins, invitation and tokens at once."""
        return Response(PersonSerializer(set_active(self.actor, self._name(pk), active=False)).data)

    def _name(self, pk: str) -> str:
        self.actor.require(Right.ADMINISTER, tenant="")
        user = User.objects.filter(pk=int(pk)).first()
        if user is None:
            raise NotFound(f"There is no person {pk}.")
        return user.name


def _invited(user: User, link: str) -> Response:
    return Response({**PersonSerializer(user).data, "link": link}, status=201)
