"""Slack's incoming webhooks."""

import html
import re
from datetime import timedelta

from runbooks.notifications.kinds.interface import Config, Kind, Option
from runbooks.notifications.kinds.posting import host_of, post_json, require_success
from runbooks.notifications.kinds.text import fact_lines, line, lines
from runbooks.notifications.messages import Message
from trust.http.outbound import Door

_HEADER, _SECTION = 150, 3000
_ERROR_CODE = re.compile(rb"[a-z_]{1,64}")


def _escaped(text: str, length: int) -> str:
    """Otherwise a sandbox's text could ping the channel or fake a link."""
    escaped = html.escape(text, quote=False)
    if len(escaped) <= length:
        return escaped
    return re.sub(r"&[a-z]*$", "", escaped[: length - 1]) + "…"


def _plain(text: str, length: int = _SECTION) -> dict[str, object]:
    return {"type": "plain_text", "text": _escaped(text, length), "emoji": False}


def _payload(message: Message) -> dict[str, object]:
    heading, facts = line(message.heading), "\n".join(fact_lines(message))
    link = {"type": "mrkdwn", "text": f"<{_escaped(message.url, 2000)}|Open in Sandwatch>"}
    # Only what needs someone is set large.
    first = _plain(heading, _HEADER if message.calls else 1000)
    blocks = [
        {"type": "header" if message.calls else "section", "text": first},
        *(
            {"type": "section", "text": _plain(text)}
            for text in (lines(message.text).strip(), facts)
            if text
        ),
        {"type": "section", "text": link},
    ]
    return {
        # What a phone's notification shows.
        "text": _escaped(f"{heading}: {line(message.text)}", 500),
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": blocks,
    }


async def _send(door: Door, config: Config, message: Message) -> None:
    reply = await post_json(door, config["url"], _payload(message))
    code = reply.body.decode() if _ERROR_CODE.fullmatch(reply.body) else ""
    require_success(config, reply, detail=code)


KIND = Kind(
    name="slack",
    label="Slack",
    icon="message-square",
    summary="Messages in a channel, through an incoming webhook",
    options=(Option("url", "Webhook URL", "From your Slack app, under Incoming Webhooks."),),
    check=host_of,
    send=_send,
    topics=("alerts", "approvals", "reviews"),
    spacing=timedelta(seconds=1),
)
