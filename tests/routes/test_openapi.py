"""Schemathesis, on the OpenAPI document of a populated server that has no worker.

SANDWATCH_TEST_FUZZ gives it further options, such as `--seed 2 --max-examples 200`.
"""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import aiohttp
import pytest
import requests

from console.asgi import application
from fleet.opa.actions import release_opa
from tests.support.routes import stated_rules
from tests.support.server import serving
from tests.support.waiting import wait_for
from trust.actors import SYSTEM
from trust.people.actions import create_user
from trust.tokens.actions import create_token

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]
MACHINES = r"\w+ /(control|opa|v1|api/v1/sources)/|POST /api/v1/events"


@pytest.fixture
def url(values, settings, monkeypatch):
    """It calls nowhere, whichever channel or control URL it is given, and looks up no name."""

    async def refuse(*arguments, **options):
        raise socket.gaierror("no name is looked up")

    settings.ALLOWED_NETWORKS, settings.INGEST_PROCESSES = [], 1
    monkeypatch.setattr(aiohttp.DefaultResolver, "resolve", refuse)
    release_opa(SYSTEM, reason="Or a bundle would not be served.")
    with serving(application) as url:
        wait_for(lambda: requests.get(f"{url}/readyz").ok, 60)
        yield url


def with_examples(document, values):
    """The rules' requests become examples, so that real ids are sent and real answers checked."""
    # Of the paths that match an address, the one with the fewest parameters is its route.
    paths = sorted(document["paths"], key=lambda path: path.count("{"))
    patterns = {path: re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path)) for path in paths}
    ids = {}
    for rule in stated_rules():
        address, body = rule.filled(values)
        address, method = urlsplit(address), rule.method.lower()
        path = next((path for path in paths if patterns[path].fullmatch(address.path)), None)
        if not path or method not in document["paths"][path]:
            continue
        operation = document["paths"][path][method]
        named = patterns[path].fullmatch(address.path).groupdict()
        ids[f"{rule.method} {path}"] = named
        given = named | dict(parse_qsl(address.query))
        for parameter in operation.get("parameters", ()):
            if parameter["name"] in given and parameter["schema"].get("type") != "array":
                parameter["example"] = given[parameter["name"]]
        if content := operation.get("requestBody", {}).get("content", {}).get("application/json"):
            content["example"] = json.loads(body or "{}")
    return ids


def configuration(ids):
    """Machines' routes get a runner's token, and the others an admin's."""
    admin = create_token(SYSTEM, "user", create_user(SYSTEM, "admin", ["admin"]).name)[1]
    runner, enrolment = (
        create_token(SYSTEM, kind, "fuzzed")[1] for kind in ("runner", "enrolment")
    )
    sections = []
    for name, named in ids.items():
        token = runner if re.match(MACHINES, name) else admin
        token = enrolment if name.endswith("/register") else token
        parameters = ", ".join(f'"path.{key}" = "{value}"' for key, value in named.items())
        sections.append(
            f'[[operations]]\ninclude-name = "{name}"\nparameters = {{ {parameters} }}\n'
            f'headers = {{ Authorization = "Bearer {token}" }}\n'
        )
    return "\n".join(sections)


def test_every_answer_is_one_that_the_document_describes(url, values, tmp_path):
    document = requests.get(f"{url}/api/schema").json()
    spare = create_token(SYSTEM, "shipper", "spare")[0]
    ids = with_examples(document, values | {"me": "admin", "my_token": spare.pk})
    listed = {f"{m.upper()} {path}" for path, methods in document["paths"].items() for m in methods}
    assert listed - ids.keys() == set(), "No rule gives a request for these."
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    (tmp_path / "schemathesis.toml").write_text(configuration(ids))
    run = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run", "openapi.json", "--url", url),
            *("--checks", ",".join(CHECKS), "--phases", "examples,fuzzing"),
            *("--seed", "1", "--max-examples", "5", "--generation-database", "none"),
            *("--generation-with-security-parameters", "false", "--max-redirects", "0"),
            *("--suppress-health-check", "all", "--no-shrink", "--request-timeout", "60"),
            *shlex.split(os.environ.get("SANDWATCH_TEST_FUZZ", "")),
        ],
        cwd=tmp_path,
        env=os.environ | {"no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    print(run.stdout, run.stderr)
    assert run.returncode == 0
    assert f"Tested: {len(listed)}" in run.stdout
