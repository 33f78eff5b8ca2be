"""The OpenAPI document, to which the routes that bypass Django are added."""

import inspect
from functools import cache
from http import HTTPStatus
from typing import Any

import msgspec
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer

from console.server.refusals import Document, add_refusals
from console.server.routes import ROUTES
from trust.http.inbound import Route, refuse_in_json

# Keeps these names apart from the serializers' in the document's one namespace.
_PREFIX = "Wire"


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(rendered_document(), OpenApiJsonRenderer.media_type)


@cache
def rendered_document() -> bytes:
    """Anyone may ask for it, and it is slow to make."""
    document = SchemaGenerator().get_schema(public=True)
    return bytes(OpenApiJsonRenderer().render(document, renderer_context={}))


def add_plain_routes(result: Document, **_: Any) -> Document:
    components = result.setdefault("components", {}).setdefault("schemas", {})
    for operations in result["paths"].values():
        for operation in operations.values():
            add_refusals(result, operation, is_rest=True, in_json=True)
    for route in ROUTES:
        operation = _operation(route, components)
        add_refusals(result, operation, is_rest=False, in_json=route.refuse is refuse_in_json)
        result["paths"].setdefault(route.path, {})[route.method.lower()] = operation
    _simplify_nullable(components)
    return result


def _simplify_nullable(part: Any) -> None:
    """drf-spectacular calls a nullable JSON field "anything or else null", which null is not."""
    if isinstance(part, dict) and part.get("oneOf") == [{}, {"type": "null"}]:
        del part["oneOf"]
    for child in part.values() if isinstance(part, dict) else ():
        _simplify_nullable(child)


def _operation(route: Route, components: Document) -> Document:
    in_path: list[Document] = [
        {"name": name, "in": "path", "required": True} for name in route.pattern.groupindex
    ]
    in_query: list[Document] = [
        {"name": n, "in": "query", "description": text} for n, text in route.query.items()
    ]
    words = [route.method.lower(), *route.path.replace("{", "").replace("}", "").split("/")]
    operation: Document = {
        "operationId": "_".join(filter(None, words)),
        "description": inspect.getdoc(route.handler) or "",
        "tags": [route.tag],
        "parameters": [{**place, "schema": {"type": "string"}} for place in (*in_path, *in_query)],
        "security": [{"bearer": []}] if route.needs_token else [],
        "responses": {
            str(status): _answer(status, answer, components)
            for status, answer in route.answers.items()
        },
    }
    if route.takes:
        content = {media: _content(shape, components) for media, shape in route.takes.items()}
        operation["requestBody"] = {"content": content}
    return operation


def _answer(status: int, answer: Any, components: Document) -> Document:
    if isinstance(answer, str):
        return {"description": answer}
    content = {"application/json": _content(answer, components)}
    return {"description": HTTPStatus(status).phrase, "content": content}


def _content(shape: Any, components: Document) -> Document:
    if shape is bytes:
        return {}
    template = f"#/components/schemas/{_PREFIX}{{name}}"
    (schema,), named = msgspec.json.schema_components([shape], ref_template=template)
    components.update({f"{_PREFIX}{name}": part for name, part in named.items()})
    return {"schema": schema}
