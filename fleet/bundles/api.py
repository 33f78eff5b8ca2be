from dataclasses import asdict

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from fleet.bundles.actions import InvalidBundle, save_version
from fleet.bundles.models import Version
from fleet.bundles.queries import get_version, list_versions
from trust.api.views import ActorViewSet, validated
from trust.errors import Invalid


class VersionSerializer(serializers.ModelSerializer[Version]):
    class Meta:
        model = Version
        fields: tuple[str, ...] = (
            *("label", "name", "number", "hash", "summary", "changelog"),
            *("author", "pushed_by", "commit", "ticket", "created_at"),
        )


class VersionDetailSerializer(VersionSerializer):
    class Meta(VersionSerializer.Meta):
        fields = (*VersionSerializer.Meta.fields, "source", "signed", "intact")


class NewVersionSerializer(serializers.Serializer[None]):
    # DRF takes these out of the class, so the name hides nothing of Field's.
    source = serializers.CharField(  # type: ignore[assignment]
        trim_whitespace=False, help_text="The bundle's YAML or JSON."
    )
    changelog = serializers.CharField(help_text="Why it changes.")
    author = serializers.CharField(required=False, help_text="The user who wrote it.")
    commit = serializers.CharField(required=False, allow_blank=True)
    ticket = serializers.CharField(required=False, allow_blank=True)
    based_on = serializers.CharField(required=False, help_text="Refuse unless this is the newest.")


class VersionFilterSerializer(serializers.Serializer[None]):
    name = serializers.CharField(required=False)


class BundleViewSet(ActorViewSet[Version]):
    serializer_class = VersionSerializer
    queryset = Version.objects.none()
    lookup_url_kwarg = "label"
    lookup_value_regex = "[^/]+"

    @extend_schema(parameters=[VersionFilterSerializer])
    def list(self, request: Request) -> Response:
        """Versions of bundles, newest first."""
        filters = validated(VersionFilterSerializer, request.query_params)
        return self.paged(list_versions(self.actor, **filters))

    @extend_schema(
        request=NewVersionSerializer, responses={200: VersionSerializer, 201: VersionSerializer}
    )
    def create(self, request: Request) -> Response:
        """Save a bundle's next version. If its newest has this content, the answer is 200."""
        fields = validated(NewVersionSerializer, request.data)
        # Only in the editor is the sender known to be the writer.
        if fields.get("ticket") and not fields.get("author"):
            raise Invalid("A push that gives a ticket names the user who wrote it as author.")
        try:
            version, created = save_version(self.actor, **fields)
        except InvalidBundle as error:
            problems = [asdict(problem) for problem in error.problems]
            return Response({"error": str(error), "problems": problems}, status=error.status)
        return Response(VersionSerializer(version).data, status=201 if created else 200)

    @extend_schema(responses=VersionDetailSerializer)
    def retrieve(self, request: Request, label: str) -> Response:
        """A version such as `default@7` or, by a bundle's name alone, its newest."""
        return Response(VersionDetailSerializer(get_version(self.actor, label)).data)
