"""The benchmark of the whole server, beside its peers and limits. See docs/performance.md.

    python -m bench [MEASURE ...] [--events N] [--soak-minutes M] [--seconds S] [--rounds R]

OpenSearch and PostgreSQL are found on PATH. A measure or peer that fails leaves the rest running.
"""

import argparse
import resource
import sys
from dataclasses import fields
from pathlib import Path

from bench.suite import brake, growth, peers, resting
from bench.suite.plan import Plan
from bench.suite.results import Results

MEASURES = {
    "resting": resting.measure,
    "peers": peers.measure,
    "click": brake.measure,
    "growth": growth.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("measures", nargs="*", help=f"of {', '.join(MEASURES)}; all by default")
    parser.add_argument("--out", type=Path, help="default .tools/bench[-MEASURE...].json")
    parser.add_argument("--without", action="append", choices=peers.PEERS, default=[])
    numbers = [each for each in fields(Plan) if each.metadata]
    for each in numbers:
        kind, name = type(each.default), each.name.replace("_", "-")
        parser.add_argument(f"--{name}", type=kind, default=each.default, **each.metadata)
    options = vars(parser.parse_args())
    named = options.pop("measures")
    # Measures that are run apart leave each other's figures, and a whole run's, in place.
    out = options.pop("out") or Path(".tools", "-".join(["bench", *named]) + ".json")
    measures = named or list(MEASURES)
    if unknown := set(measures) - set(MEASURES):
        parser.error(f"there is no measure named {', '.join(unknown)}")
    if any(options[each.name] <= 0 for each in numbers):
        parser.error("numbers must be above zero")
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    plan = Plan(**options)
    results = Results(out, plan)
    for name in measures:
        with results.guarding(name):
            MEASURES[name](plan, results)
    print(results.markdown())
    sys.exit(1 if results.failures else 0)


if __name__ == "__main__":
    main()
