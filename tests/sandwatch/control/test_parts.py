import json

import pytest

from sandwatch.control.parts import PARTS, changed_parts
from sandwatch.policy.bundle import Bundle
from sandwatch.policy.reading import read_bundle


def bundle(**fields):
    return read_bundle(json.dumps({"name": "default", "owner": "platform", **fields}))


def shell(**terms):
    return bundle(tools={"shell": {"roles": ["analyst"], **terms}})


@pytest.mark.parametrize(
    ("old", "new", "parts"),
    [
        (None, bundle(), []),
        (None, shell(), ["tools"]),
        (None, shell(isolation="vm"), ["tools", "isolation"]),
        (bundle(resources={"files": 9}), None, ["resources"]),
        (bundle(), bundle(owner="security"), []),
        (bundle(), bundle(confirm_irreversible=False), ["tools"]),
        (shell(), shell(tags=["irreversible"]), ["tools"]),
        (shell(), shell(calls_per_session=0), ["calls_per_session"]),
        (shell(isolation="vm"), shell(), ["isolation"]),
        (shell(), shell(isolation="namespaces"), []),
        (shell(isolation="vm", calls_per_session=3), bundle(), ["tools"]),
        (bundle(egress=["a.example", "b.example"]), bundle(egress=["b.example", "a.example"]), []),
    ],
)
def test_a_deploy_changes_the_parts_whose_effect_differs(old, new, parts):
    assert changed_parts(old, new, mode_changed=False) == parts


def test_a_change_of_mode_changes_what_is_decided_but_not_the_sandbox():
    same = bundle(egress=["a.example"], when_stale={"then": "deny_all"}, isolation="vm")
    assert changed_parts(same, same, mode_changed=True) == ["egress", "when_stale"]


def test_every_field_that_restricts_belongs_to_a_part():
    assert {*Bundle.__struct_fields__} - {*PARTS} == {"name", "owner", "confirm_irreversible"}
