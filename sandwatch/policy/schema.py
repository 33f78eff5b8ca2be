"""The bundle's JSON Schema, for editors and for other languages."""

import json

import msgspec

from sandwatch.policy.bundle import Bundle


def bundle_schema() -> str:
    parts = msgspec.json.schema(Bundle)["$defs"]
    # What the reader takes beyond the form in which runners get a bundle.
    tool = parts["Tool"]["properties"]
    by_role = tool["roles"]
    by_role["additionalProperties"]["minItems"] = 1
    tool["roles"] = {
        "description": by_role.pop("description"),
        "anyOf": [{"type": "array", "items": by_role["additionalProperties"]["items"]}, by_role],
    }
    parts["Prompt"]["properties"]["version"]["type"] = ["string", "number"]
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **parts.pop("Bundle"),
        "title": "Sandwatch bundle",
        "$defs": parts,
    }
    return json.dumps(schema, indent=2) + "\n"
