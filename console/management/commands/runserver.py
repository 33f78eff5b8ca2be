from typing import Any

from django.core.management.commands import runserver

from console.commands.install import one_line_errors
from console.server.child import serve_web
from console.server.startup import listen


class Command(runserver.Command):
    """Django's own server speaks WSGI, which would leave out ingest and the control protocol."""

    help = "Serves the console and its API, without the worker. `sandwatch up` runs everything."

    addr: str
    port: str

    def inner_run(self, *args: Any, **options: Any) -> None:
        self.check()
        self.check_migrations()
        with one_line_errors():
            listener = listen(self.addr, int(self.port))
        self.stdout.write(f"Serving on http://{self.addr}:{self.port}")
        self.stdout.flush()
        serve_web(listener)
