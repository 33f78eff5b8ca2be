"""Every API error is `{"error": "a sentence"}`."""

import logging
from typing import Any

from django.db import OperationalError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from trust.errors import Refused, Unavailable

logger = logging.getLogger(__name__)


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, OperationalError):
        logger.warning("The database is unavailable: %s", error)
        error = Unavailable("The database is unavailable; try again.")
    if isinstance(error, Refused):
        return Response({"error": str(error)}, status=error.status, headers=error.headers)
    response = exception_handler(error, context)
    if response is not None:
        response.data = {"error": _sentence(response.data)}
    return response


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
