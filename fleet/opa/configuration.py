"""A ready configuration for one OPA."""

import yaml
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.conf import settings

from fleet.opa.bundles import NAME, signing_scope
from fleet.opa.document import OPA_KINDS, USUAL_PARTS
from sandwatch.control.messages import MAX_WAIT_SECONDS
from trust import keys

BASE_PATH = "/opa/v1"


def opa_configuration(fleet: str, runner: str) -> str:
    """It holds no secret: OPA reads the token from its environment."""
    public = keys.opa_key().public_key()
    pem = public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
    logs = f"{NAME}_logs"
    configuration = {
        "services": {NAME: _service(BASE_PATH), logs: _service("/api/v1/sources/opa")},
        "labels": {
            "sandwatch_enforces": ",".join(OPA_KINDS),
            "sandwatch_bundle_parts": ",".join(USUAL_PARTS),
            "sandwatch_ephemeral": "false",
        },
        "keys": {NAME: {"algorithm": "ES256", "key": pem}},
        "bundles": {
            NAME: {
                "service": NAME,
                "resource": "bundle",
                "persist": True,
                # The delays bound OPA's pause after an error, such as a restart of the console.
                "polling": {
                    "long_polling_timeout_seconds": MAX_WAIT_SECONDS,
                    "min_delay_seconds": 1,
                    "max_delay_seconds": 5,
                },
                "signing": {"keyid": NAME, "scope": signing_scope(fleet, runner)},
            }
        },
        "status": {"service": NAME},
        "decision_logs": {
            "service": logs,
            "reporting": {"min_delay_seconds": 1, "max_delay_seconds": 3},
        },
    }
    return yaml.safe_dump(configuration, sort_keys=False)


def _service(path: str) -> dict[str, object]:
    return {
        "url": settings.PUBLIC_URL + path,
        "credentials": {"bearer": {"token": "${SANDWATCH_TOKEN}"}},
    }
