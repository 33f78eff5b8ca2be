"""Peak memory of `sandwatch import`, for a Squid log and one many times its size.

    python -m bench.importing [--lines 60000] [--times 5]

Each is piped to the real command, with a new install, and measured as the kernel counts it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_LINE = (
    "{}.120 9 10.0.0.5 TCP_TUNNEL/200 3900 CONNECT example.org:443 - HIER_DIRECT/203.0.113.9 -\n"
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=60_000)
    parser.add_argument("--times", type=int, default=5)
    options = parser.parse_args()
    small, large = _peak(options.lines), _peak(options.lines * options.times)
    print(f"{options.times} times the lines took {large / small:.2f} times the memory")


def _peak(lines: int) -> int:
    command = [str(Path(sys.executable).with_name("sandwatch")), "import", "-"]
    with tempfile.TemporaryDirectory() as folder:
        environment = {"PATH": os.defpath, "SANDWATCH_DATA_DIR": folder}
        process = subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, text=True)
        assert process.stdin
        with process.stdin:
            process.stdin.writelines(_LINE.format(1772446504 + n // 100) for n in range(lines))
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The import failed.")
    return usage.ru_maxrss


if __name__ == "__main__":
    main()
