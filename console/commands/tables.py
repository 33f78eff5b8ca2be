from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells stay text: neither Rich's markup nor terminal escapes in them take effect."""
    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text("".join(filter(str.isprintable, str(cell)))) for cell in row))
    console = Console()
    # In a pipe, a row is one line however long.
    (console if console.is_terminal else Console(width=10_000)).print(table)
