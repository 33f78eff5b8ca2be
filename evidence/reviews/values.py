"""Making values, and writing them the same way on pages and in documents."""

from collections.abc import Sequence
from statistics import median

from evidence.reviews.format import Unit, Value
from trust.formats import percent, size

_TIME_UNITS = (("d", 86400), ("h", 3600), ("min", 60))


def count(number: int, unless: str = "") -> Value:
    """`unless` says why finding none would mean nothing."""
    return unmeasured("count", unless) if unless and not number else Value("count", number)


def rate(part: int, whole: int, wanting: str) -> Value:
    return Value("rate", part / whole, part, whole) if whole else unmeasured("rate", wanting)


def median_seconds(lengths: Sequence[float], among: int, wanting: str) -> Value:
    if not lengths:
        return unmeasured("seconds", wanting)
    return Value("seconds", median(lengths), len(lengths), among)


def unmeasured(unit: Unit, wanting: str) -> Value:
    return Value(unit, None, wanting=wanting.replace("`", ""))


def amount(unit: Unit, number: float) -> str:
    if unit == "seconds":
        name, length = next((each for each in _TIME_UNITS if number >= each[1]), ("s", 1))
        return f"{round(number / length, 1):g} {name}"
    if unit == "count":
        return f"{number:,.2f}".rstrip("0").removesuffix(".")
    return percent(number) if unit == "rate" else size(number)


def briefly(value: Value) -> str:
    return "not measured" if value.value is None else amount(value.unit, value.value)


def basis(value: Value) -> str:
    """Its denominator, or for want of what it was not measured."""
    return value.wanting if value.whole is None else f"{value.part:,} of {value.whole:,}"


def fully(value: Value | str) -> str:
    if isinstance(value, str):
        return value
    return f"{briefly(value)} ({basis(value)})" if basis(value) else briefly(value)
