"""Changes and deploys as the policy commands print them."""

from collections.abc import Iterator, Mapping
from typing import Any

import typer

from sandwatch.policy.changes import Diff


def say(*lines: str, err: bool = False) -> None:
    """An escape sequence in a prompt could otherwise hide a change from its reviewer."""
    shown = (c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in "\n".join(lines))
    typer.echo("".join(shown), err=err)


def diff_lines(diff: Diff) -> Iterator[str]:
    direction = "Widening" if diff.widening else "Narrowing"
    yield f"{direction}: {diff.summary}" if diff.changes else "No changes."
    for change in diff.changes:
        yield from _change_lines(change.text, change.widening, change.patch)


def deploy_lines(deploy: Mapping[str, Any]) -> Iterator[str]:
    outcome = "waits for approval" if deploy["status"] == "waiting" else f"is {deploy['status']}"
    yield f"Deploy {deploy['id']} of {deploy['version']} ({deploy['mode']} mode) {outcome}."
    yield f"Asked for by {deploy['requested_by']}: {deploy['reason']}"
    for change in deploy["changes"]:
        yield from _change_lines(change["text"], change["widening"], change["patch"])
    if replay := deploy.get("replay"):
        yield (
            "Replay of {calls:,} calls: {newly_denied:,} newly denied, "
            "{newly_allowed:,} newly allowed, {unjudged:,} not judged."
        ).format_map(replay)
        for outcome in ("denied", "allowed"):
            for row in replay[outcome]:
                names = ("tool", "destination", "role", "endpoint", "tenant")
                what = ", ".join(f"{name} {row[name]}" for name in names if row[name])
                yield f"  {outcome:7}  {row['calls']:,} x {what}"


def _change_lines(text: str, widening: bool, patch: str) -> Iterator[str]:
    yield f"  {'widens ' if widening else 'narrows'}  {text}"
    yield from (f"           {line}" for line in patch.split("\n") if line)
