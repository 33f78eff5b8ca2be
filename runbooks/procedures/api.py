from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from runbooks.alerts.models import Alert
from runbooks.alerts.queries import get_alert
from runbooks.procedures import serializers as shapes
from runbooks.procedures.actions import record_step
from runbooks.procedures.filling import filled
from runbooks.procedures.plans import Plan, plan_for, runbooks_for
from runbooks.procedures.queries import get_runbook, list_runbooks, shelf_problems
from runbooks.procedures.reading import NAME
from runbooks.procedures.report import draft_report
from trust.api.views import ActorViewSet, validated


class RunbookViewSet(ActorViewSet[Any]):
    serializer_class = shapes.RunbookSerializer
    pagination_class = None
    lookup_value_regex = NAME

    @extend_schema(responses=shapes.ShelfSerializer)
    def list(self, request: Request) -> Response:
        """Every runbook, and what is wrong with the files that were left out."""
        shelf = {"results": list_runbooks(self.actor), "problems": shelf_problems(self.actor)}
        return Response(shapes.ShelfSerializer(shelf | {"next": None}).data)

    @extend_schema(parameters=[OpenApiParameter("id", str, "path", description="Its name.")])
    def retrieve(self, request: Request, pk: str) -> Response:
        """One runbook, as it was written."""
        return Response(shapes.RunbookSerializer(get_runbook(self.actor, pk)).data)


class AlertProcedureViewSet(ActorViewSet[Alert]):
    queryset = Alert.objects.none()
    pagination_class = None

    @extend_schema(parameters=[shapes.PlanFilterSerializer], responses=shapes.AlertStepsSerializer)
    @action(detail=True)
    def steps(self, request: Request, pk: str) -> Response:
        """The runbooks that suit the alert, with its values put in, and every step recorded."""
        alert = get_alert(self.actor, int(pk))
        name = validated(shapes.PlanFilterSerializer, request.query_params).get("runbook")
        names = [name] if name else [each.name for each in runbooks_for(self.actor, alert)]
        plans = [_described(plan_for(self.actor, alert, name)) for name in names]
        return Response(
            shapes.AlertStepsSerializer({"runbooks": plans, "records": alert.steps}).data
        )

    @extend_schema(request=shapes.NewStepSerializer, responses=shapes.StepRecordSerializer)
    @steps.mapping.post
    def record(self, request: Request, pk: str) -> Response:
        """Record a step as done or skipped, or run an action: that sets its toggle."""
        done = record_step(self.actor, int(pk), **validated(shapes.NewStepSerializer, request.data))
        return Response(shapes.StepRecordSerializer(done).data)

    @extend_schema(responses={(200, "text/markdown"): OpenApiTypes.STR})
    @action(detail=True)
    def report(self, request: Request, pk: str) -> HttpResponse:
        """The draft of a post-incident report; 409 until the alert is resolved."""
        return HttpResponse(draft_report(self.actor, int(pk)), "text/markdown; charset=utf-8")

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # A caller may well ask for Markdown, in which no error is written.
        return super().perform_content_negotiation(request, force=force or self.action == "report")


def _described(plan: Plan) -> dict[str, Any]:
    steps = [
        {
            **vars(each),
            "id": each.step.id,
            "kind": each.step.kind,
            "text": filled(each.step.text, plan.values),
        }
        for each in plan.steps
    ]
    return {"name": plan.runbook.name, "version": plan.runbook.version, "steps": steps}
