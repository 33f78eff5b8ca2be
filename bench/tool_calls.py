"""False alarms of the tool detectors on real agents' sessions, none of which is an attack.

    python -m bench.tool_calls FILE.jsonl...

Each line is a session with `task` and `tools`. A fifth of the tasks is held out in turn, since
trials of one task resemble each other. Windows are made of whole sessions, drawn at random.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import pairwise
from pathlib import Path
from random import Random

from ingest.detectors import mixes
from ingest.detectors.signals.tool_mix import DETECTOR
from ingest.detectors.transitions import Transitions, step_between

_FOLDS = 5
_WINDOWS_A_DAY = 288
_SESSIONS_A_WINDOW = (3, 12)
_LIMITS = DETECTOR.defaults

Session = Sequence[str]


def main(files: list[Path]) -> None:
    print(f"{'':14} {'false shifts':>13} {'takeovers seen':>15} {'odd sessions':>13}")
    for file in files:
        random, tally = Random(1), Counter[str]()
        for known, unseen in _folds([json.loads(line) for line in file.read_text().splitlines()]):
            _count_shifts(random, known, unseen, tally)
            _count_odd_sessions(known, unseen, tally)
        print(
            f"{file.stem:14} {tally['false'] / tally['windows']:13.1%} "
            f"{tally['seen'] / tally['windows']:15.1%} {tally['odd'] / tally['sessions']:13.1%}"
        )


def _folds(rows: list[dict[str, list[str]]]) -> Iterator[tuple[list[Session], list[Session]]]:
    tasks = sorted({str(row["task"]) for row in rows})
    for fold in range(_FOLDS):
        held = set(tasks[fold::_FOLDS])
        yield (
            [row["tools"] for row in rows if str(row["task"]) not in held],
            [row["tools"] for row in rows if str(row["task"]) in held],
        )


def _windows(random: Random, sessions: list[Session]) -> list[Counter[str]]:
    sizes = (min(random.randint(*_SESSIONS_A_WINDOW), len(sessions)) for _ in range(_WINDOWS_A_DAY))
    return [sum(map(Counter, random.sample(sessions, size)), Counter[str]()) for size in sizes]


def _count_shifts(
    random: Random, known: list[Session], unseen: list[Session], tally: Counter[str]
) -> None:
    """In a takeover, the least used tool makes twice as many calls as all the others."""
    if habit := mixes.habit_of(_windows(random, known), _LIMITS["min_calls"]):
        rarest = min(habit.shares, key=habit.shares.__getitem__)
        for calls in _windows(random, unseen):
            if calls.total() >= _LIMITS["min_calls"]:
                tally["windows"] += 1
                tally["false"] += _is_shift(calls, habit)
                tally["seen"] += _is_shift(calls + Counter({rarest: 2 * calls.total()}), habit)


def _is_shift(calls: mixes.Calls, habit: mixes.Habit) -> bool:
    return mixes.is_shift(calls, habit, min_shift=_LIMITS["min_shift"], factor=_LIMITS["factor"])


def _count_odd_sessions(known: list[Session], unseen: list[Session], tally: Counter[str]) -> None:
    usual = Transitions()
    for session in known:
        _is_odd(session, usual)
    tally["sessions"] += len(unseen)
    tally["odd"] += sum(_is_odd(session, deepcopy(usual)) for session in unseen)


def _is_odd(session: Session, usual: Transitions) -> bool:
    usual.sessions, rare = usual.sessions + 1, 0
    for step in dict.fromkeys(step_between(*pair) for pair in pairwise(session)):
        rare += usual.take(step, rare)
    return usual.is_odd(rare)


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
