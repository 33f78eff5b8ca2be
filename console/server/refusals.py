"""The refusals that the OpenAPI document lists for each operation, beside its own answers."""

from typing import Any

Document = dict[str, Any]

_MEANINGS = {
    400: "The request is not valid; the error says why.",
    401: "The token is missing, unknown, expired or revoked.",
    403: "The token's holder may not do this.",
    404: "What the request names does not exist, or is another tenant's.",
    406: "No answer can be given in a type that `Accept` names.",
    408: "The request took too long to arrive.",
    409: "It cannot be done as things stand; the error says why.",
    413: "The body is too large.",
    415: "The body's type or encoding is not supported.",
    429: "Try again after `Retry-After` seconds.",
    431: "The headers are too large.",
    503: "A passing fault. Try again after `Retry-After` seconds.",
}
_OF_ANY = (400, 431)
_WITH_TOKEN = (401, 403, 503)
_OF_REST = (404, 406, 409, 429)
_WITH_NAME = (404,)
_WITH_BODY = (408, 413, 415, 429)
_ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {"error": {"type": "string", "description": "A sentence that names the cause."}},
}
_CONTENT = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}


def add_refusals(document: Document, operation: Document, *, is_rest: bool, in_json: bool) -> None:
    """What the operation says of a status itself is kept."""
    document["components"]["schemas"]["Error"] = _ERROR
    needs_token, has_body = any(operation.get("security", ())), "requestBody" in operation
    statuses = [
        *_OF_ANY,
        *(_WITH_TOKEN if needs_token else ()),
        *(_OF_REST if is_rest else ()),
        *(_WITH_NAME if operation.get("parameters") else ()),
        *(_WITH_BODY if has_body else ()),
    ]
    answers = operation["responses"]
    for status in statuses:
        answers.setdefault(str(status), {"description": _MEANINGS[status]})
    for code in (code for code in answers if in_json and int(code) >= 400):
        answers[code].setdefault("content", _CONTENT)
    operation["responses"] = dict(sorted(answers.items()))
