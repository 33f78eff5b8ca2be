"""`sandwatch probe`."""

from typing import Annotated

import msgspec
import typer

from sandwatch.policy.printing import say
from sandwatch.probes import FAIL, INCONCLUSIVE
from sandwatch.runner.commands import opening

app = opening.new_app()

INCONCLUSIVE_STATUS = 3


@app.command()
def probe(
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
    settings: opening.SettingsFile = None,
    bundle: opening.BundleFile = None,
    events: opening.EventsFile = None,
) -> None:
    """Test this machine's sandbox. Exits with 1 on a failure, and 3 if one is inconclusive."""
    with opening.opened(settings, bundle, events, ephemeral=True) as runner:
        from sandwatch.runner.probes.rounds import Prober

        results = Prober(runner).run()
    if as_json:
        typer.echo(msgspec.json.encode(results))
    for each in () if as_json else results:
        verdict = f"{each.result} (inferred)" if each.inferred else each.result
        say(f"{each.name:18} {verdict:16} {each.detail}")
    for result, status in ((FAIL, 1), (INCONCLUSIVE, INCONCLUSIVE_STATUS)):
        if names := [each.name for each in results if each.result == result]:
            opening.fail(f"{result.capitalize()}: {', '.join(names)}.", status)
