"""Markdown, written with the same calls as a PDF `Document`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from trust.formats import as_markdown


class Markdown:
    def __init__(self, title: str) -> None:
        self._blocks = [f"# {as_markdown(title)}"]

    def heading(self, text: str) -> None:
        self._blocks.append(f"## {as_markdown(text)}")

    def subheading(self, text: str) -> None:
        self._blocks.append(f"### {as_markdown(text)}")

    def paragraph(self, text: str, *, muted: bool = False) -> None:
        self._blocks.append(as_markdown(text))

    def bullets(self, items: Iterable[str]) -> None:
        self._blocks.append("\n".join(f"- {as_markdown(item)}" for item in items))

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
        head, *body = ([as_markdown(str(cell)) for cell in row] for row in [columns, *rows])
        rule = ["--:" if index in numeric else "---" for index in range(len(columns))]
        lines = (f"| {' | '.join(cells)} |" for cells in [head, rule, *body])
        self._blocks.append("\n".join(lines) if body else as_markdown(empty))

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
