"""`sandwatch audit`."""

import typer

from console.commands.install import opened_install

app = typer.Typer(no_args_is_help=True, add_completion=False)


@app.callback()
def audit() -> None:
    """Check the audit log."""


@app.command()
def verify() -> None:
    """Check every entry against the hash chain and the signed checkpoints."""
    with opened_install():
        from trust.audit.verify import verify_log

        print(f"The audit log is whole: {verify_log():,} entries.")
