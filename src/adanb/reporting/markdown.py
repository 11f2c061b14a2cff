"""Markdown in which a user's text stays text."""

import re
from collections.abc import Iterable, Sequence

# An underscore inside a word starts no emphasis, so `nb_ada` stays readable in the source.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$&#@]|(?<![^\W_])_|_(?![^\W_])")


def escape(text: object) -> str:
    """Return `text` on one line, with no character that Markdown would act on."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(text).split()))


def table(header: Sequence[object], rows: Iterable[Sequence[object]], text_columns: int = 1) -> str:
    """Return a table with every cell escaped. Columns after `text_columns` align right."""
    cells = [[escape(cell) for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    rule = ["-" * (width - 1) + "-:"[place >= text_columns] for place, width in enumerate(widths)]

    def line(row: list[str]) -> str:
        padded = (
            cell.ljust(width) if place < text_columns else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(line, [cells[0], rule, *cells[1:]]))
