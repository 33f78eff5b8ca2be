"""Slack and PagerDuty on loopback, with the limits and errors that their documentation gives."""

import json
import re
from contextlib import contextmanager
from datetime import timedelta

from django.utils import timezone

from tests.support.receiver import receiving

SLACK_ERRORS = {
    "invalid_payload": 400,
    "action_prohibited": 403,
    "channel_not_found": 404,
    "channel_is_archived": 410,
    "rollup_error": 500,
}
ROUTING_KEY = "k" * 32


@contextmanager
def running_slack():
    """`posted` collects what it accepted. Set `error` to one of SLACK_ERRORS to be refused."""

    def answer(body):
        message, now = json.loads(body), timezone.now()
        if error := slack.error or ("" if _fits_slack(message) else "invalid_payload"):
            return SLACK_ERRORS[error], {}, error.encode()
        if slack.last and now - slack.last < timedelta(seconds=1):
            return 429, {"Retry-After": "1"}, b"rate_limited"
        slack.last = now
        slack.posted.append(message)
        return 200, {}, b"ok"

    with receiving(answer) as slack:
        slack.posted, slack.error, slack.last = [], "", None
        yield slack


def _fits_slack(message):
    blocks = message.get("blocks", [])
    longest = {("header", "plain_text"): 150, ("section", "plain_text"): 3000}
    longest["section", "mrkdwn"] = 3000
    return (
        0 < len(message.get("text", "")) <= 40_000
        and len(blocks) <= 50
        and all(
            0 < len(block["text"]["text"]) <= longest.get((block["type"], block["text"]["type"]), 0)
            for block in blocks
        )
    )


@contextmanager
def running_pagerduty():
    """`incidents` holds one for each time that someone was paged, with its `status`."""

    def answer(body):
        event = json.loads(body)
        if errors := _pagerduty_errors(event, len(body)):
            return 400, {}, json.dumps({"status": "invalid event", "errors": errors}).encode()
        key, action = event.get("dedup_key"), event["event_action"]
        same = [each for each in pagerduty.incidents if key and each.get("dedup_key") == key]
        unresolved = [each for each in same if each["status"] != "resolved"]
        if action == "trigger" and not unresolved:
            pagerduty.incidents.append(event | {"status": "triggered"})
        elif action != "trigger" and unresolved:
            unresolved[0]["status"] = f"{action}d"
        return 202, {}, json.dumps({"status": "success", "dedup_key": key}).encode()

    with receiving(answer) as pagerduty:
        pagerduty.incidents = []
        pagerduty.options = {"routing_key": ROUTING_KEY, "url": pagerduty.url}
        yield pagerduty


def _pagerduty_errors(event, size):
    payload, action = event.get("payload", {}), event.get("event_action")
    valid = {
        "size": size <= 512 * 1024,
        "routing_key": event.get("routing_key") == ROUTING_KEY,
        "event_action": action in ("trigger", "acknowledge", "resolve"),
        "dedup_key": re.fullmatch(".{1,255}", event.get("dedup_key", "x" * (action == "trigger"))),
    }
    if action == "trigger":
        valid |= {
            "summary": 0 < len(payload.get("summary", "")) <= 1024,
            "source": payload.get("source"),
            "severity": payload.get("severity") in ("critical", "error", "warning", "info"),
        }
    return [f"'{name}' is invalid" for name, is_valid in valid.items() if not is_valid]
