"""The routes that take events."""

from google.protobuf.message import Message

from ingest import intake
from ingest.receipts import Receipt
from ingest.sources.interface import Signal
from ingest.sources.otlp import wire
from ingest.sources.registry import AUTO
from sandwatch.events import Event
from trust.errors import Refused, Unsupported
from trust.http.inbound import Request, Response, Route


async def send_events(request: Request) -> Response:
    """Send native events.

    The body is NDJSON, an array, one object or CSV, whatever its content type, and may be
    compressed with gzip or zstd. Bad records are listed by index and the rest are kept.
    Resending counts nothing twice.
    """
    return Response.json((await intake.take(request, "native")).receipt())


async def send_to_source(request: Request) -> Response:
    """Send records in an emitter's own format.

    `name` is `auditd`, `envoy`, `falco`, `hubble`, `native`, `ocsf`, `opa`, `otlp`, `smokescreen`,
    `squid`, `tetragon`, a field mapping's name, or `auto` to have it worked out. Limits and
    replies are those of native events.
    """
    report = await intake.take(request, request.params["name"])
    receipt = report.receipt()
    if request.params["name"] == AUTO:
        receipt.source = report.source
    return Response.json(receipt)


async def send_opa_logs(request: Request) -> Response:
    """Send OPA decision logs.

    OPA adds `/logs` to its service's URL, so that URL is `/api/v1/sources/opa`, or a mapping's.
    """
    return await send_to_source(request)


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
    report = await intake.take(request, request.params.get("name", "otlp"), signal)
    cause = " ".join(f"Record {bad.index}: {bad.error}" for bad in report.rejected[:5])
    return _otlp_response(request, 200, wire.success(signal, report.rejected_count, cause))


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
    429: "The server is full or the sender over its rate. Resend after `Retry-After` seconds.",
    503: "A passing fault. Send the same body again after `Retry-After` seconds.",
}
_ANSWERS = {200: Receipt, **_REFUSALS}
TIME_PARAMETERS = {
    "timezone": "Of times that name none, such as `Europe/Paris`. UTC by default.",
    "dates": "`day-first` or `month-first`, for dates such as 03/04/2026.",
}
_QUERY = {"token": "A shipper's token, for a sender that cannot set headers.", **TIME_PARAMETERS}

ROUTES = [
    Route(
        "POST",
        "/api/v1/events",
        send_events,
        tag="events",
        takes={wire.JSON: Event | list[Event], "application/x-ndjson": Event, "text/csv": bytes},
        answers=_ANSWERS,
        query=_QUERY,
    ),
    Route(
        "POST",
        "/api/v1/sources/{name}/logs",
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
        answers={**_ANSWERS, 404: "There is no such source or mapping."},
        query=_QUERY,
    ),
    *(
        Route(
            "POST",
            base + path,
            handler,
            tag="sources",
            takes={wire.PROTOBUF: bytes, wire.JSON: bytes},
            answers={200: "OTLP's export response; `partialSuccess` if some failed.", **_REFUSALS},
            refuse=_refuse_in_otlp,
        )
        for base in ("", "/api/v1/sources/{name}")
        for path, handler in (("/v1/logs", export_logs), ("/v1/traces", export_traces))
    ),
]
SERVICES = [intake.service]
