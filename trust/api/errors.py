"""Every API error is `{"error": "a sentence"}`."""

from typing import Any

from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.response import Response
from rest_framework.views import exception_handler

from trust.errors import Invalid, Refused
from trust.outages import OUTAGES, refusal_for
from trust.redaction import server_redactor


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, OUTAGES):
        error = refusal_for(error)
    if isinstance(error, RecursionError):
        error = Invalid("The request is nested too deep.")
    if isinstance(error, Refused):
        return Response(_body(str(error)), status=error.status, headers=error.headers)
    response = exception_handler(error, context)
    if response is not None:
        response.data = _body(_sentence(response.data))
    return response


@csrf_exempt
def no_such_route(request: HttpRequest) -> JsonResponse:
    return JsonResponse(_body("There is no such route; /api/docs lists them."), status=404)


def _body(sentence: str) -> dict[str, str]:
    """A sentence may quote what was sent."""
    return {"error": server_redactor().redact_text(sentence)[0]}


def _sentence(detail: object) -> str:
    if isinstance(detail, dict):
        return " ".join(
            _sentence(cause)
            if name in ("detail", "non_field_errors")
            else f"{name}: {_sentence(cause)}"
            for name, cause in detail.items()
        )
    if isinstance(detail, list):
        return " ".join(map(_sentence, detail))
    return str(detail)
