import pytest

from tests.support.control import HandRunner

SHELL = {"kind": "disable_tool", "target": "shell", "reason": "Abuse"}


def test_a_toggle_is_set_followed_and_lifted(console, api):
    responder, runner = api("responder"), HandRunner(console)
    first, second = (responder.post("/api/v1/toggles", SHELL, format="json") for _ in range(2))
    assert (first.status_code, second.status_code, second.json()) == (201, 200, first.json())
    path = f"/api/v1/toggles/{first.json()['id']}"

    def standing():
        return [(each["name"], each["state"]) for each in responder.get(path).json()["runners"]]

    assert standing() == [("r-1", "pending")]
    runner.fetch().confirm()
    assert standing() == [("r-1", "confirmed")]
    assert responder.post(f"{path}/lift").json()["lifted_by"] == "responder"
    assert standing() == [("r-1", "pending")]
    assert responder.get("/api/v1/toggles?in_force=true").json() == {"results": [], "next": None}
    assert len(responder.get("/api/v1/toggles").json()["results"]) == 1


@pytest.mark.parametrize("slip", [{"tennant": "acme"}, {"tenant": ""}, {"tenant": None}])
def test_a_slip_in_the_scope_does_not_disable_the_tool_everywhere(api, slip):
    assert api("responder").post("/api/v1/toggles", SHELL | slip, format="json").status_code == 400


def test_runners_are_listed_in_pages(console, api):
    for name in ("r-2", "r-3", "r-1"):
        HandRunner(console, name)
    viewer = api("viewer")
    first = viewer.get("/api/v1/runners?limit=2").json()
    second = viewer.get(first["next"]).json()
    assert [row["name"] for row in first["results"] + second["results"]] == ["r-1", "r-2", "r-3"]
    assert second["next"] is None
    assert viewer.get("/api/v1/runners?status=silent").json()["results"] == []
