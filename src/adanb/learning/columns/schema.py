"""What was understood of the training rows, kept so that new rows are read alike."""

import json
from dataclasses import dataclass, field
from typing import Literal, Self

Kind = Literal["number", "category", "date", "text"]


@dataclass
class Column:
    """One feature."""

    name: str
    kind: Kind
    categories: list[str] = field(default_factory=list)
    unit: str = ""  # typed beside the numbers: `$`, `%`, `kg`
    strays: list[str] = field(default_factory=list)  # words among numbers, read as missing
    lenient: bool = False  # the user chose the kind, so any cell that does not fit is missing
    date_order: str | None = None
    first_year: int = 1940  # of the hundred that a year of two digits may stand for
    span: list[float] | None = None  # the least and the greatest number or date
    complete: bool = False  # a category with no missing cell

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "date")


@dataclass
class Schema:
    """The features and classes of a training file, and its conventions."""

    columns: list[Column]
    target: str = ""  # empty if the columns came from a DataFrame, not from a file
    classes: list[str] = field(default_factory=list)  # as typed; numbers in numeric order
    names: list[str] = field(default_factory=list)  # of every column in the file
    has_header: bool = True
    group: str | None = None
    annotator: str | None = None
    separator: str | None = None
    code_page: str | None = None
    decimal: str | None = None
    missing: list[str] | None = None

    def to_json(self) -> str:
        return json.dumps(self, default=vars) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(**fields | {"columns": [Column(**column) for column in fields["columns"]]})
