"""`sandwatch doctor`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from console.commands.install import fail

app = typer.Typer(add_completion=False)


@app.command()
def doctor(
    as_json: Annotated[bool, typer.Option("--json", help="Print a list of findings.")] = False,
) -> None:
    """Check the settings, keys, services, disk and clock, and say how to put each right."""
    from console.doctor.examining import examine

    findings = []
    for finding in examine():
        findings.append(finding)
        if not as_json:
            print(f"{finding.result:<8} {finding.check:<12} {finding.text}", flush=True)
            if finding.remedy:
                print(f"{'':<21} {finding.remedy}")
    if as_json:
        print(json.dumps([asdict(finding) for finding in findings], indent=2))
    if failed := dict.fromkeys(each.check for each in findings if each.result == "failed"):
        fail(f"These checks failed: {', '.join(failed)}.")
