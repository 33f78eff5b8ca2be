"""`sandwatch runner`."""

import signal
import threading
import time
from typing import Annotated

import typer

from sandwatch.policy.printing import say
from sandwatch.runner.commands import opening

app = opening.new_app()

_TICK_SECONDS = 0.25


@app.command()
def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="On 127.0.0.1. With 0, any that is free.")
    ] = 7410,
    settings: opening.SettingsFile = None,
    bundle: opening.BundleFile = None,
    events: opening.EventsFile = None,
) -> None:
    """Take tool calls on a local API, and run each in a fresh sandbox."""
    opening.require_policy(bundle)
    with opening.opened(settings, bundle, events, ephemeral=False) as runner:
        from sandwatch.runner.api.server import Server, load_keys
        from sandwatch.runner.probes.rounds import Prober

        prober, folder = Prober(runner), opening.state_folder()
        try:
            server = Server(port, runner, prober, load_keys(folder))
        except (ValueError, OSError) as error:
            opening.fail(f"The runner cannot serve on port {port}: {error}")
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with server:
            prober.run_if_due()  # Before the first call.
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                limits = (
                    "cgroups and rlimits" if runner.cgroup else "rlimits; no cgroup is delegated"
                )
                say(f"Limits are kept by {limits}.", f"Its keys are in {folder}", err=True)
                say(f"The runner is listening at http://127.0.0.1:{server.server_port}")
                while True:
                    time.sleep(_TICK_SECONDS)
                    prober.run_if_due()
                    runner.artifacts.expire()
            except KeyboardInterrupt:
                say("Stopping.", err=True)
            finally:
                runner.stop()
                server.shutdown()
