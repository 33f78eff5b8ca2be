"""One call to the operator's rotation hook."""

from dataclasses import dataclass
from datetime import timedelta

import msgspec
from django.conf import settings

from fleet.runners.remarks import kept_remark
from fleet.toggles.models import Rotation
from trust.errors import Invalid
from trust.http.outbound import CallFailed, Door, Reply, checked_url
from trust.http.webhooks import post_signed, retry_after, signing_key

Status = Rotation.Status
# Any other refusal would only be repeated.
_PASSING = (408, 425, 429)


@dataclass(frozen=True)
class Outcome:
    status: Status
    detail: str
    retry_after: timedelta = timedelta()


class _Answer(msgspec.Struct):
    revoked: bool
    detail: str = ""


def hook_problem() -> str:
    """Why no hook can be called; empty if one can."""
    if not (settings.ROTATION_HOOK_URL and settings.ROTATION_HOOK_SECRET):
        return "Rotation needs SANDWATCH_ROTATION_HOOK_URL and SANDWATCH_ROTATION_HOOK_SECRET."
    try:
        checked_url(settings.ROTATION_HOOK_URL)
        signing_key(settings.ROTATION_HOOK_SECRET)
    except Invalid as error:
        return f"SANDWATCH_ROTATION_HOOK_URL is wrong. {error}"
    except ValueError as error:
        return f"SANDWATCH_ROTATION_HOOK_SECRET is wrong: {error}."
    return ""


async def call_hook(door: Door, message_id: str, body: bytes) -> Outcome:
    if problem := hook_problem():
        return Outcome(Status.PENDING, problem)
    url, secret = settings.ROTATION_HOOK_URL, settings.ROTATION_HOOK_SECRET
    try:
        return _outcome(await post_signed(door, url, secret, message_id, body))
    except CallFailed as error:
        return Outcome(Status.PENDING, f"The call failed: {error}.")


def _outcome(reply: Reply) -> Outcome:
    answered = f"The hook answered {reply.status}"
    if reply.status in (202, *_PASSING) or reply.status >= 500:
        return Outcome(Status.PENDING, f"{answered}.", retry_after(reply.headers))
    if not 200 <= reply.status < 300:
        return Outcome(Status.FAILED, f"{answered}.")
    try:
        answer = msgspec.json.decode(reply.body, type=_Answer)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return Outcome(Status.FAILED, f'{answered} without saying {{"revoked": true}}.')
    return Outcome(Status.REVOKED if answer.revoked else Status.FAILED, kept_remark(answer.detail))
