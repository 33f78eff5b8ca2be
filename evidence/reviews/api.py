from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from evidence.reviews import actions, follow_ups
from evidence.reviews import serializers as shapes
from evidence.reviews.documents import CONTENT_TYPES, download
from evidence.reviews.models import ActionItem, Review
from evidence.reviews.queries import current_schedule, get_review, list_items, list_reviews
from evidence.reviews.scheduling import set_schedule
from evidence.reviews.serializers import SignalReviewSerializer
from trust.actors import Right
from trust.api.views import ActorViewSet, validated

_FILES = {
    (200, kind.partition(";")[0]): OpenApiTypes.OBJECT if form == "json" else OpenApiTypes.BINARY
    for form, kind in CONTENT_TYPES.items()
}


class ReviewViewSet(ActorViewSet[Review]):
    serializer_class = shapes.SignalReviewSummarySerializer
    queryset = Review.objects.none()

    def list(self, request: Request) -> Response:
        """Reviews, newest first."""
        return self.paged(list_reviews(self.actor).defer("figures_json", "frozen"))

    @extend_schema(
        request=shapes.NewSignalReviewSerializer, responses={201: SignalReviewSerializer}
    )
    def create(self, request: Request) -> Response:
        """Ask for a review of any period. Its status is `counting` until a worker has done it."""
        terms = validated(shapes.NewSignalReviewSerializer, request.data)
        return _shown(actions.request_review(self.actor, **terms), 201)

    @extend_schema(responses=SignalReviewSerializer)
    def retrieve(self, request: Request, pk: str) -> Response:
        """One review, with its figures, gate, notes and action items."""
        return _shown(get_review(self.actor, int(pk)))

    @extend_schema(
        parameters=[OpenApiParameter("form", str, "path", enum=[*CONTENT_TYPES])], responses=_FILES
    )
    @action(detail=True, url_path="download/(?P<form>[a-z]+)")
    def download(self, request: Request, pk: str, form: str) -> HttpResponse:
        """As a PDF, as Markdown, or as the exact JSON that sign-off froze."""
        return download(get_review(self.actor, int(pk)), form)

    @extend_schema(request=None, responses=SignalReviewSerializer)
    @action(detail=True, methods=["post"])
    def recount(self, request: Request, pk: str) -> Response:
        """Count a draft again, to take in late events and later resolutions."""
        return _shown(actions.recount(self.actor, int(pk)))

    @extend_schema(request=shapes.ReviewNoteSerializer, responses=SignalReviewSerializer)
    @action(detail=True, methods=["post"])
    def notes(self, request: Request, pk: str) -> Response:
        """Add a note."""
        terms = validated(shapes.ReviewNoteSerializer, request.data)
        return _shown(follow_ups.add_note(self.actor, int(pk), **terms).review)

    @extend_schema(
        request=shapes.NewActionItemSerializer, responses={201: shapes.ActionItemSerializer}
    )
    @action(detail=True, methods=["post"], url_path="action-items")
    def items(self, request: Request, pk: str) -> Response:
        """Add an action item, which carries over until it is closed."""
        terms = validated(shapes.NewActionItemSerializer, request.data)
        item = follow_ups.add_item(self.actor, int(pk), **terms)
        return Response(shapes.ActionItemSerializer(item).data, status=201)

    @extend_schema(request=shapes.GateSerializer, responses=SignalReviewSerializer)
    @action(detail=True, methods=["put"])
    def gate(self, request: Request, pk: str) -> Response:
        """Pick the one gate to tighten."""
        terms = validated(shapes.GateSerializer, request.data)
        return _shown(actions.pick_gate(self.actor, int(pk), **terms))

    @extend_schema(request=shapes.SignOffSerializer, responses=SignalReviewSerializer)
    @action(detail=True, methods=["post"])
    def sign(self, request: Request, pk: str) -> Response:
        """Sign it off, which freezes it for good."""
        terms = validated(shapes.SignOffSerializer, request.data)
        return _shown(actions.sign_off(self.actor, int(pk), **terms))

    @extend_schema(request=None, responses=SignalReviewSerializer)
    @action(detail=True, methods=["post"])
    def share(self, request: Request, pk: str) -> Response:
        """Send it to the channels that take the topic `reviews`."""
        return _shown(actions.share(self.actor, int(pk)))

    @extend_schema(responses=shapes.ReviewScheduleSerializer)
    @action(detail=False, pagination_class=None)
    def schedule(self, request: Request) -> Response:
        """When reviews are prepared."""
        self.actor.require(Right.VIEW)
        return Response(shapes.ReviewScheduleSerializer(current_schedule()).data)

    @extend_schema(
        request=shapes.ReviewScheduleSerializer, responses=shapes.ReviewScheduleSerializer
    )
    @schedule.mapping.put
    def reschedule(self, request: Request) -> Response:
        """Change when reviews are prepared."""
        terms = validated(shapes.ReviewScheduleSerializer, request.data)
        return Response(shapes.ReviewScheduleSerializer(set_schedule(self.actor, **terms)).data)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A download's address says what it is, whatever the caller accepts."""
        return super().perform_content_negotiation(request, force or self.action == "download")


class ActionItemViewSet(ActorViewSet[ActionItem]):
    serializer_class = shapes.ActionItemSerializer
    queryset = ActionItem.objects.none()

    @extend_schema(parameters=[shapes.ActionItemFilterSerializer])
    def list(self, request: Request) -> Response:
        """The action items of all reviews, newest first."""
        filters = validated(shapes.ActionItemFilterSerializer, request.query_params)
        return self.paged(list_items(self.actor, **filters))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def close(self, request: Request, pk: str) -> Response:
        """Mark one as done."""
        return Response(
            shapes.ActionItemSerializer(follow_ups.close_item(self.actor, int(pk))).data
        )


def _shown(review: Review, status: int = 200) -> Response:
    return Response(SignalReviewSerializer(review).data, status=status)
