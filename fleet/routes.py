"""The control protocol's routes, and what runs beside them in each web process."""

from fleet.delivery import handlers
from fleet.delivery.service import run_control_plane
from sandwatch.control import messages
from sandwatch.signatures import Signed
from trust.http.inbound import Route

_JSON = "application/json"
_ENROL_AGAIN = "The console does not know this instance or this state: enrol again."

ROUTES = [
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
]
SERVICES = [run_control_plane]
