"""`sandwatch audit`."""

import sys
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from console.commands.install import fail, opened_install
from sandwatch.evidence.checkpoints import read_checkpoint
from sandwatch.evidence.errors import Unverified
from sandwatch.evidence.signing import pem_of
from trust.actors import SYSTEM
from trust.formats import visible

app = typer.Typer(
    help="Check the audit log, and keep what proves it.", no_args_is_help=True, add_completion=False
)


class WorkingKey(StrEnum):
    CHECKPOINT = "checkpoint"
    STATE = "state"


@app.command()
def verify(
    checkpoint: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A checkpoint that you kept. It may be repeated."),
    ] = None,
    events: Annotated[bool, typer.Option(help="Read every event, and check its seal.")] = True,
) -> None:
    """Check the log, accounts, reviews, changes and events, and name the first that is bad."""
    with opened_install():
        from evidence.packs.accounts import altered_accounts
        from evidence.packs.changes import list_changes
        from evidence.retention.verify import verify_retention
        from evidence.reviews.verify import altered_reviews
        from ingest.seals.verify import verify_events
        from trust import keys
        from trust.audit.verify import verify_log

        try:
            kept = [read_checkpoint(path, keys.root_hash()) for path in checkpoint or ()]
        except Unverified as error:
            fail(str(error))
        print(f"The audit log is whole: {verify_log(kept):,} entries.")
        verify_retention()
        if accounts := altered_accounts():
            fail(f"The account {visible(accounts[0])} is not as the audit log has it.")
        if reviews := altered_reviews(SYSTEM.scope):
            fail(f"Review {reviews[0]} is not as the audit log says that it was signed.")
        changes = list_changes(SYSTEM, datetime(1970, 1, 1, tzinfo=UTC), datetime.now(UTC))
        if bad := next((change for change in changes if change.reconciled == "no"), None):
            fail(f"{bad.reference} disagrees with the audit log: {'; '.join(bad.differences)}.")
        agreed = sum(change.reconciled == "yes" for change in changes)
        print(f"{agreed:,} deploys, toggles and grants agree with it.")
        if events:
            tally = verify_events()
            print(f"{tally.sealed:,} events match their seals; {tally.waiting:,} await one.")
    if not kept:
        print("Without --checkpoint, a log that was cut short would pass too.", file=sys.stderr)


@app.command("checkpoint")
def print_checkpoint() -> None:
    """Seal the latest events, and print a signed checkpoint to keep somewhere else."""
    with opened_install():
        from ingest.seals.sealing import seal_pending
        from runbooks.folding import fold_events
        from trust.audit.log import current_checkpoint

        fold_events()
        seal_pending()
        print(current_checkpoint()[1])


@app.command()
def key() -> None:
    """Print the public root key, which `sandwatch verify --key` takes."""
    with opened_install():
        from trust import keys

        print(pem_of(keys.root_key()).decode(), end="")
        print(f"Fingerprint: {keys.root_hash()}", file=sys.stderr)


@app.command()
def rotate_key(
    purpose: Annotated[WorkingKey, typer.Argument(help="`checkpoint` also signs packs.")] = (
        WorkingKey.CHECKPOINT
    ),
) -> None:
    """Replace a signing key. All that the old one signed stays valid."""
    with opened_install():
        from trust.rotation import rotate_key

        print(rotate_key(SYSTEM, purpose.value))
