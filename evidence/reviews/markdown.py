"""Markdown, written with the same calls as a PDF `Document`."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from trust.formats import visible

# What could start markup, a list, a mention or a link that the reader's viewer makes by itself.
_ACTIVE = re.compile(
    r"[\\`*\[\]<>|&#~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]|(?<=^\d)[.)](?= )", re.I
)


class Markdown:
    def __init__(self, title: str) -> None:
        self._blocks = [f"# {_escaped(title)}"]

    def heading(self, text: str) -> None:
        self._blocks.append(f"## {_escaped(text)}")

    def subheading(self, text: str) -> None:
        self._blocks.append(f"### {_escaped(text)}")

    def paragraph(self, text: str, *, muted: bool = False) -> None:
        self._blocks.append(_escaped(text))

    def bullets(self, items: Iterable[str]) -> None:
        self._blocks.append("\n".join(f"- {_escaped(item)}" for item in items))

    def facts(self, pairs: Iterable[tuple[str, object]]) -> None:
        self.bullets(f"{name}: {value}" for name, value in pairs)

    def table(
        self,
        columns: Sequence[str],
        rows: Iterable[Sequence[object]],
        *,
        numeric: Collection[int] = (),
        empty: str = "None.",
    ) -> None:
        head, *body = ([_escaped(str(cell)) for cell in row] for row in [columns, *rows])
        rule = ["--:" if index in numeric else "---" for index in range(len(columns))]
        lines = (f"| {' | '.join(cells)} |" for cells in [head, rule, *body])
        self._blocks.append("\n".join(lines) if body else _escaped(empty))

    def chart(
        self,
        title: str,
        labels: Sequence[str],
        series: Mapping[str, Sequence[float | None]],
        *,
        write: Callable[[float], str],
    ) -> None:
        """As a table."""
        rows = [
            [label, *("not measured" if value is None else write(value) for value in values)]
            for label, *values in zip(labels, *series.values(), strict=True)
        ]
        self.table([title, *series], rows, numeric=range(1, len(series) + 1))

    def render(self) -> str:
        return "\n\n".join(filter(None, self._blocks)) + "\n"


def _escaped(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", " ".join(visible(text).split()))
