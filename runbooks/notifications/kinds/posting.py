"""What the kinds that speak HTTP share."""

from datetime import timedelta

import msgspec

from runbooks.notifications.kinds.interface import Config, Undelivered
from trust.http.outbound import Door, Reply, checked_url
from trust.http.webhooks import TIMEOUT_SECONDS, retry_after
from trust.text import redacted_note


def host_of(config: Config) -> str:
    return redacted_note("host", checked_url(config["url"]).host or "")


async def post_json(door: Door, url: str, payload: object) -> Reply:
    headers = {"Content-Type": "application/json"}
    return await door.post(url, msgspec.json.encode(payload), headers, seconds=TIMEOUT_SECONDS)


def require_success(
    config: Config,
    reply: Reply,
    *,
    detail: str = "",
    final: tuple[int, ...] = (400,),
    throttled_for: timedelta = timedelta(),
) -> None:
    """A `final` status condemns the message. Any other may pass, or an admin may mend its cause."""
    if 200 <= reply.status < 300:
        return
    asked = retry_after(reply.headers) or (throttled_for if reply.status == 429 else timedelta())
    cause = f"{host_of(config)} answered {reply.status}"
    raise Undelivered(
        f"{cause}: {detail}" if detail else cause,
        retry=reply.status not in final,
        slow_down=asked if asked or reply.status in (429, 502, 504) else None,
        gone=reply.status == 410,
    )
