"""The control protocol's routes and OPA's, and what runs beside them in each web process."""

from fleet.delivery import handlers
from fleet.delivery.service import run_control_plane
from fleet.opa import handlers as opa
from fleet.opa.configuration import BASE_PATH
from fleet.opa.statuses import Status
from sandwatch.control import messages
from sandwatch.signatures import Signed
from trust.http.inbound import Route

_JSON = "application/json"
_ENROL_AGAIN = "The console does not know this instance or this state: enrol again."

ROUTES = [
    Route(
        "POST",
        messages.REGISTER_PATH,
        handlers.register,
        tag="control",
        takes={_JSON: messages.Registration},
        answers={200: messages.Registered},
    ),
    Route(
        "POST",
        messages.ENROL_PATH,
        handlers.enrol,
        tag="control",
        takes={_JSON: messages.Enrolment},
        answers={200: messages.Welcome},
    ),
    Route(
        "POST",
        messages.POLL_PATH,
        handlers.poll,
        tag="control",
        takes={_JSON: messages.Poll},
        answers={200: Signed, 204: "Nothing changed during the wait.", 409: _ENROL_AGAIN},
    ),
    Route(
        "POST",
        messages.CONFIRM_PATH,
        handlers.confirm,
        tag="control",
        takes={_JSON: messages.Confirmation},
        answers={204: "It is on record.", 409: _ENROL_AGAIN},
    ),
    Route(
        "POST",
        messages.GOODBYE_PATH,
        handlers.goodbye,
        tag="control",
        takes={_JSON: messages.Goodbye},
        answers={204: "The lease has ended."},
    ),
    Route(
        "GET",
        f"{BASE_PATH}/config",
        opa.configuration,
        tag="opa",
        answers={200: "The configuration, with the public key that signs bundles."},
    ),
    Route(
        "GET",
        f"{BASE_PATH}/bundle",
        opa.bundle,
        tag="opa",
        answers={200: "A gzipped tar, with its ETag.", 304: "Nothing changed during the wait."},
    ),
    Route(
        "POST",
        f"{BASE_PATH}/status",
        opa.status,
        tag="opa",
        takes={_JSON: Status},
        answers={204: "It is on record."},
    ),
]
SERVICES = [run_control_plane]
