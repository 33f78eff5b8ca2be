from datetime import timedelta

import pytest

from fleet.toggles.actions import set_toggle
from tests.support.control import disable, runner_token
from tests.support.events import stored_event
from trust.actors import SYSTEM
from trust.errors import Refused

pytestmark = pytest.mark.django_db

INVALIDATE = {"kind": "invalidate_sessions", "reason": "Hijacked", "confirmed": True}


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"fleet": "defualt"}, "no fleet defualt"),
        ({"runner": "r-l"}, "No runner named r-l"),
        ({"runner": "r-1", "fleet": "default"}, "in fleet default"),
        ({"runner": "gh" + "p_" + "aB3dE6gH9" * 4 + "@h"}, "looks like a secret"),
        ({"tool": "*"}, "takes no"),
    ],
)
def test_a_toggle_that_could_stop_nothing_is_refused(terms, cause):
    runner_token("r-1", fleet="eu")
    assert disable(runner="r-1", fleet="eu").in_force
    with pytest.raises(Refused, match=cause):
        disable(**terms)


def test_an_odd_session_id_is_taken_exactly_if_events_spell_it_so(api, store):
    store.write([stored_event(session="s-5 ")])
    responder = api("responder")
    real, slip = (
        responder.post("/api/v1/toggles", INVALIDATE | {"session": session}, format="json")
        for session in ("s-5 ", "s-6 ")
    )
    assert (real.status_code, real.json()["session"], slip.status_code) == (201, "s-5 ", 400)


def test_a_second_click_takes_in_the_sessions_begun_since_the_first(time_machine):
    time_machine.move_to("2026-03-02", tick=False)
    first, _ = set_toggle(SYSTEM, user="u-31", **INVALIDATE)
    assert set_toggle(SYSTEM, user="u-31", **INVALIDATE) == (first, False)
    time_machine.shift(timedelta(seconds=10))
    second, _ = set_toggle(SYSTEM, user="u-31", **INVALIDATE)
    assert second.started_before - first.started_before == timedelta(seconds=10)
