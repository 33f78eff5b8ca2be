"""What is wrong with a bundle's text, and where."""

from collections.abc import Iterable
from dataclasses import dataclass

MAX_PROBLEMS = 50


@dataclass(frozen=True, order=True)
class Problem:
    line: int
    # Such as `tools.shell.roles`. Empty if the problem is not in any one field.
    field: str
    message: str
    suggestion: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.text}"

    @property
    def text(self) -> str:
        where = f"{self.field}: " if self.field else ""
        return f"{where}{self.message} {self.suggestion}"


class BundleError(ValueError):
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems))[:MAX_PROBLEMS]
        super().__init__("\n".join(map(str, self.problems)))


def unreadable(line: int, message: str, suggestion: str) -> BundleError:
    return BundleError([Problem(line, "", message, suggestion)])
