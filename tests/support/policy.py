"""Bundles, deploys and grants in a line each. These actors need no account."""

import json

import msgspec

from fleet.bundles.actions import save_version
from fleet.deploys.actions import request_deploy
from fleet.deploys.approving import approve_deploy
from fleet.grants.actions import request_grant
from fleet.states.models import Fleet
from sandwatch.control.state import verify_state
from sandwatch.signatures import Signed
from trust import keys
from trust.actors import Actor, Role
from trust.scope import Scope


def acting(role, name=None, tenants=None):
    return Actor("user", name or role, Scope.of(tenants), frozenset([Role(role)]))


AUTHOR = acting("responder", "author")
RESPONDER = acting("responder")
APPROVER = acting("approver")


def source(*names, **more):
    """A bundle in which the analyst has these tools."""
    listed = {tool: {"roles": ["analyst"]} for tool in names}
    return json.dumps({"name": "default", "owner": "platform", "tools": listed, **more})


def prompts(**texts):
    return {name: {"version": text, "text": text} for name, text in texts.items()}


def saved(*names, by=AUTHOR, **more):
    return save_version(by, source=source(*names, **more), changelog="Needed")[0]


def requested(version, fleet="default", mode="enforce", by=RESPONDER, **more):
    label = version.label if version else ""
    return request_deploy(by, fleet=fleet, version=label, mode=mode, reason="Planned", **more)[0]


def deployed(version, fleet="default", mode="enforce"):
    """In force, with an approval if it takes one."""
    deploy = requested(version, fleet, mode)
    return approve_deploy(APPROVER, deploy.pk, reason="Reviewed") if deploy.waiting else deploy


def granted(kind="deploy", by=RESPONDER, **terms):
    terms = {"minutes": 30, "emergency": True, "reason": "Outage", **terms}
    return request_grant(by, kind=kind, **terms)[0]


def state_of(fleet="default"):
    """What the fleet's runners are sent."""
    signed = msgspec.json.decode(Fleet.objects.get(name=fleet).signed, type=Signed)
    return verify_state(signed, root_hash=keys.root_hash(), fleet=fleet).state


def tools_in(fleet="default"):
    return set(state_of(fleet).policy.bundle.tools)


def prompts_in(fleet="default"):
    return {name: prompt.text for name, prompt in state_of(fleet).policy.bundle.prompts.items()}
