"""The OpenAPI description, made from the endpoints themselves."""

from functools import cache
from typing import Any

from aiohttp import web
from pydantic import TypeAdapter

from .endpoint import Endpoint
from .messages import Problem

_PROBLEMS = {
    "400": "The body is not what the schema describes",
    "401": "The token is missing or wrong",
    "403": "The token, the origin or the Host header does not allow this",
    "404": "No seat, zone, preset or sound has that name",
    "408": "The body came too slowly",
    "409": "The cabin is in no state for this, or a condition in the query is not met",
    "413": "The body is too large",
    "429": "Too many requests or streams",
}


def with_description(endpoints: list[Endpoint]) -> list[Endpoint]:
    document = cache(lambda: _document(endpoints))  # at the first request, to keep the start quick

    async def get_description(request: web.Request) -> dict[str, Any]:
        return document()

    return [*endpoints, Endpoint("GET", "/v1/openapi.json", get_description, dict)]


def _document(endpoints: list[Endpoint]) -> dict[str, Any]:
    kinds = [Problem, *(kind for e in endpoints for kind in (e.takes, e.gives) if isinstance(kind, type))]
    references, definitions = TypeAdapter.json_schemas(
        [(kind, "validation", TypeAdapter(kind)) for kind in dict.fromkeys(kinds)],
        ref_template="#/components/schemas/{model}",
    )
    contents = {kind: {"application/json": {"schema": schema}} for (kind, _), schema in references.items()}
    paths: dict[str, dict[str, Any]] = {}
    for endpoint in endpoints:
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = _operation(endpoint, contents)
    problems = {code: {"description": text, "content": contents[Problem]} for code, text in _PROBLEMS.items()}
    return {
        "openapi": "3.1.0",
        "info": {"title": "amasker-vehicle", "version": "1"},
        "security": [{}, {"token": []}],
        "paths": paths,
        "components": {
            "schemas": definitions["$defs"],
            "responses": problems,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(endpoint: Endpoint, contents: dict[Any, Any]) -> dict[str, Any]:
    answer = {endpoint.gives: {}} if isinstance(endpoint.gives, str) else contents[endpoint.gives]
    problems = {code: {"$ref": f"#/components/responses/{code}"} for code in _PROBLEMS}
    operation: dict[str, Any] = {
        "operationId": endpoint.handler.__name__,
        "summary": endpoint.handler.__doc__,
        "parameters": [
            {"name": name, "in": "path", "required": True, "schema": schema}
            for name, schema in endpoint.parameters.items()
        ],
        "responses": {"200": {"description": "Done", "content": answer}, **problems},
    }
    if endpoint.query:
        query = endpoint.query.model_json_schema()["properties"].items()
        operation["parameters"] += [{"name": name, "in": "query", "schema": schema} for name, schema in query]
    if endpoint.takes:
        operation["requestBody"] = {"required": True, "content": contents[endpoint.takes]}
    return operation
