"""Throwaway PostgreSQL and Redis servers on loopback, which a test may stop and start again."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import redis

from tests.support.programs import find_program
from tests.support.waiting import wait_for


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def postgres_program(name):
    """Debian keeps the server's programs off PATH, in a folder for each version."""
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda f: float(f.parent.name))
    return find_program(name, *(str(folder / name) for folder in reversed(folders)))


class Postgres:
    def __init__(self, folder, settings):
        self.folder, self.port, self.running = folder, free_port(), False
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self._run("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-sync")
        settings = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            # The write-ahead log still reaches the kernel, so only a power cut would lose it.
            "fsync": "off",
            **settings,
        }
        with (folder / "data/postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log")
        self.running = True

    def stop(self, mode="fast"):
        """`immediate` is a crash: the next start recovers from the write-ahead log."""
        self._run("pg_ctl", "stop", "--wait", "--mode", mode)
        self.running = False

    def database(self, folder=None):
        """The URL of a new, empty one, whose tables are in `folder` if that is given."""
        name = f"sandwatch_{uuid.uuid4().hex}"
        with psycopg.connect(self.url, autocommit=True) as server:
            if folder:
                server.execute(f"CREATE TABLESPACE {name} LOCATION '{folder}'")
            server.execute(f"CREATE DATABASE {name} TABLESPACE {name if folder else 'DEFAULT'}")
        return self.url.removesuffix("postgres") + name

    def _run(self, program, *arguments):
        command = [postgres_program(program), "-D", self.folder / "data", *arguments]
        if os.geteuid() == 0:  # Which PostgreSQL refuses to be.
            command = [find_program("runuser", "/sbin/runuser"), "-u", "postgres", "--", *command]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        log = self.folder / "log"
        assert done.returncode == 0, done.stderr + (log.read_text() if log.exists() else "")


@contextmanager
def running_postgres(**settings):
    postgres_program("initdb")
    # Not under pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="sandwatch-postgres-") as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres", "postgres")
        server = Postgres(Path(folder), settings)
        server.start()
        try:
            yield server
        finally:
            if server.running:
                server.stop("immediate")


class Redis:
    """Keeps nothing on disk, so it starts empty each time."""

    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(
            [find_program("redis-server"), *options, "--dir", self.folder, "--logfile", "log"]
        )
        wait_for(self._answers)

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False


@contextmanager
def running_redis():
    with tempfile.TemporaryDirectory(prefix="sandwatch-redis-") as folder:
        server = Redis(Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.stop()
