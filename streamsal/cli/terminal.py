"""What every command prints with. All of it goes to standard error, and none of it is markup."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from streamsal.sinks.text import printable

console = Console(stderr=True, markup=False, highlight=False, emoji=False)


def say(message: str, style: str = "") -> None:
    console.print(Text(printable(message), style), soft_wrap=True)


def plain_table(first: str, *others: str) -> Table:
    """A column of names, and columns of figures."""
    table = Table(box=None, pad_edge=False, header_style="bold")
    table.add_column(first, overflow="fold")
    for heading in others:
        table.add_column(heading, justify="right")
    return table
