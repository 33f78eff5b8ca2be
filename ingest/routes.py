"""The routes that take events."""

from google.protobuf.message import Message

from ingest import intake
from ingest.receipts import Receipt
from ingest.sources.interface import Signal
from ingest.sources.otlp import wire
from sandwatch.events import Event
from trust.errors import Refused, Unsupported
from trust.http.inbound import Request, Response, Route


async def send_events(request: Request) -> Response:
    """Send native events.

    The body is NDJSON, an array or one object, whatever its content type, and may be gzipped.
    Bad records are listed by index and the rest are kept. Resending counts nothing twice.
    """
    return Response.json(await intake.take(request, "native"))


async def send_to_source(request: Request) -> Response:
    """Send records in an emitter's own format.

    `name` is `native`, `opa` or `otlp`. Limits and replies are those of native events.
    """
    return Response.json(await intake.take(request, request.params["name"]))


async def send_opa_logs(request: Request) -> Response:
    """Send OPA decision logs.

    OPA adds `/logs` to its service's URL, so that URL is `/api/v1/sources/opa`.
    """
    return Response.json(await intake.take(request, "opa"))


async def export_logs(request: Request) -> Response:
    """Export OpenTelemetry logs (OTLP/HTTP).

    Replies and errors are in the request's content type. Bad records make a partial success.
    """
    return await _export(request, "logs")


async def export_traces(request: Request) -> Response:
    """Export OpenTelemetry traces (OTLP/HTTP).

    Tool spans become events and other spans are skipped. Replies are as for logs.
    """
    return await _export(request, "traces")


async def _export(request: Request, signal: Signal) -> Response:
    if intake.content_type(request) not in (wire.PROTOBUF, wire.JSON):
        raise Unsupported(f"Content-Type must be {wire.PROTOBUF} or {wire.JSON}.")
    receipt = await intake.take(request, "otlp", signal)
    cause = " ".join(f"Record {bad.index}: {bad.error}" for bad in receipt.rejected[:5])
    return _otlp_response(request, 200, wire.success(signal, receipt.rejected_count, cause))


def _otlp_response(request: Request, status: int, message: Message) -> Response:
    media = wire.PROTOBUF if intake.content_type(request) == wire.PROTOBUF else wire.JSON
    return Response(status, wire.encode(message, media), media)


def _refuse_in_otlp(request: Request, error: Refused) -> Response:
    response = _otlp_response(request, error.status, wire.failure(str(error)))
    response.headers = error.headers
    return response


_REFUSALS = {
    400: "The body as a whole cannot be read.",
    401: "The token is missing, unknown or revoked.",
    403: "The token is not a runner's or a shipper's.",
    413: "The body is larger than 16 MiB, as sent or decompressed.",
    415: "The content encoding, or for OTLP the content type, is not supported.",
    429: "The server is full. Send the same body again after `Retry-After` seconds.",
    503: "A passing fault. Send the same body again after `Retry-After` seconds.",
}
_ANSWERS = {200: Receipt, **_REFUSALS}

ROUTES = [
    Route(
        "POST",
        "/api/v1/events",
        send_events,
        tag="events",
        takes={wire.JSON: Event | list[Event], "application/x-ndjson": Event},
        answers=_ANSWERS,
    ),
    Route(
        "POST",
        "/api/v1/sources/opa/logs",
        send_opa_logs,
        tag="sources",
        takes={wire.JSON: bytes},
        answers=_ANSWERS,
    ),
    Route(
        "POST",
        "/api/v1/sources/{name}",
        send_to_source,
        tag="sources",
        takes={"application/octet-stream": bytes},
        answers={**_ANSWERS, 404: "There is no such source."},
    ),
    *(
        Route(
            "POST",
            path,
            handler,
            tag="sources",
            takes={wire.PROTOBUF: bytes, wire.JSON: bytes},
            answers={200: "OTLP's export response; `partialSuccess` if some failed.", **_REFUSALS},
            refuse=_refuse_in_otlp,
        )
        for path, handler in (("/v1/logs", export_logs), ("/v1/traces", export_traces))
    ),
]
SERVICES = [intake.service]
