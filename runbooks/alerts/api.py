from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from fleet.toggles.api import ToggleSerializer
from ingest.detectors.findings import Span
from runbooks.alerts import actions, requests
from runbooks.alerts.bulk import act_on
from runbooks.alerts.detail import AlertDetailSerializer, alert_detail
from runbooks.alerts.manual import open_alert
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import UNRESOLVED, by_urgency, get_alert, list_alerts
from runbooks.alerts.serializers import AlertSerializer
from trust.api.paging import requested_limit
from trust.api.views import ActorViewSet, validated


class AlertViewSet(ActorViewSet[Alert]):
    serializer_class = AlertSerializer
    queryset = Alert.objects.none()

    @extend_schema(parameters=[requests.AlertFilterSerializer])
    def list(self, request: Request) -> Response:
        """Alerts, newest first."""
        filters = validated(requests.AlertFilterSerializer, request.query_params)
        return self.paged(list_alerts(self.actor, **filters))

    @extend_schema(responses=AlertSerializer(many=True))
    @action(detail=False)
    def queue(self, request: Request) -> Response:
        """The most urgent unresolved alerts, in the queue's order. There is no next page."""
        validated(requests.NothingSerializer, request.query_params)
        alerts = by_urgency(list_alerts(self.actor, status=UNRESOLVED))[: requested_limit(request)]
        return Response({"results": AlertSerializer(alerts, many=True).data, "next": None})

    @extend_schema(responses=AlertDetailSerializer)
    def retrieve(self, request: Request, pk: str) -> Response:
        """One alert, with its findings, its timeline, and whether the response has helped."""
        return Response(alert_detail(self.actor, get_alert(self.actor, int(pk))))

    @extend_schema(request=requests.NewAlertSerializer, responses={201: AlertSerializer})
    def create(self, request: Request) -> Response:
        """Open an alert about any events."""
        given = validated(requests.NewAlertSerializer, request.data)
        span = Span(given.pop("start"), given.pop("end"))
        alert = open_alert(self.actor, series=given.pop("filter"), span=span, **given)
        return Response(AlertSerializer(alert).data, status=201)

    @extend_schema(
        request=requests.ContainSerializer, responses={200: ToggleSerializer, 201: ToggleSerializer}
    )
    @action(detail=True, methods=["post"])
    def contain(self, request: Request, pk: str) -> Response:
        """Set the alert's suggested toggle; 200 if it is in force already."""
        shown = validated(requests.ContainSerializer, request.data)
        toggle, created = actions.contain(self.actor, int(pk), **shown)
        return Response(ToggleSerializer(toggle).data, status=201 if created else 200)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def acknowledge(self, request: Request, pk: str) -> Response:
        """Become the alert's owner."""
        return self._act("acknowledge", pk)

    @extend_schema(request=requests.AssignSerializer)
    @action(detail=True, methods=["post"])
    def assign(self, request: Request, pk: str) -> Response:
        """Give the alert to someone who can respond."""
        return self._act("assign", pk)

    @extend_schema(request=requests.NoteSerializer)
    @action(detail=True, methods=["post"])
    def note(self, request: Request, pk: str) -> Response:
        """Add a note to the timeline."""
        return self._act("note", pk)

    @extend_schema(request=requests.SnoozeSerializer)
    @action(detail=True, methods=["post"])
    def snooze(self, request: Request, pk: str) -> Response:
        """Acknowledge the alert, and be told of it again later."""
        return self._act("snooze", pk)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def wake(self, request: Request, pk: str) -> Response:
        """End the alert's snooze now, so that it opens again."""
        return self._act("wake", pk)

    @extend_schema(request=requests.EscalateSerializer)
    @action(detail=True, methods=["post"])
    def escalate(self, request: Request, pk: str) -> Response:
        """Make the alert a page, and tell every channel that routes it."""
        return self._act("escalate", pk)

    @extend_schema(request=requests.MergeSerializer)
    @action(detail=True, methods=["post"])
    def merge(self, request: Request, pk: str) -> Response:
        """Move the alert's findings to another, and resolve it as a duplicate."""
        return self._act("merge", pk)

    @extend_schema(request=requests.ResolveSerializer)
    @action(detail=True, methods=["post"])
    def resolve(self, request: Request, pk: str) -> Response:
        """Close the alert. Its toggles stay in force."""
        return self._act("resolve", pk)

    @extend_schema(
        request=requests.BulkSerializer,
        responses=inline_serializer("ChangedAlerts", {"results": AlertSerializer(many=True)}),
    )
    @action(detail=False, methods=["post"])
    def bulk(self, request: Request) -> Response:
        """Do one thing to several alerts. If one is refused, none is changed."""
        given = validated(requests.BulkSerializer, request.data)
        terms = validated(requests.TERMS[given["action"]], given["terms"])
        alerts = act_on(self.actor, given["action"], given["ids"], **terms)
        return Response({"results": AlertSerializer(alerts, many=True).data})

    def _act(self, name: str, pk: str) -> Response:
        terms = validated(requests.TERMS[name], self.request.data)
        return Response(AlertSerializer(act_on(self.actor, name, [int(pk)], **terms)[0]).data)
