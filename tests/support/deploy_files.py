"""The files in deploy/, as their own tools read them."""

import json
import os
import subprocess
from pathlib import Path

from tests.support.programs import find_program

DEPLOY = Path(__file__).parents[2] / "deploy"


def output_of(*command, **options):
    program = find_program(command[0], f"/usr/sbin/{command[0]}")
    done = subprocess.run([program, *command[1:]], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def compose_services(public_url):
    given = {"SANDWATCH_PUBLIC_URL": public_url, "POSTGRES_PASSWORD": "a", "REDIS_PASSWORD": "b"}
    command = ["docker-compose", "--file", DEPLOY / "compose/compose.yaml", "config"]
    return json.loads(output_of(*command, "--format=json", env=os.environ | given))["services"]


def replaced(text, replacements):
    for old, new in replacements.items():
        assert old in text, old
        text = text.replace(old, str(new))
    return text
