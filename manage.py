#!/usr/bin/env python
"""Django's command line. `sandwatch up` is the way to run the whole console."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")
    venv = Path(__file__).resolve().parent / ".venv"
    if sys.prefix == sys.base_prefix and venv.is_dir():
        # Run outside any environment: use the one that `make setup` built.
        os.execv(venv / "bin/python", [str(venv / "bin/python"), *sys.argv])
    try:
        from django.core.management import execute_from_command_line
    except ImportError:
        sys.exit("Django is not installed here; run `make setup` first.")
    execute_from_command_line(sys.argv)
