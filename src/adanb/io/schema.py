"""What the reader understood of a training file, kept so that new rows are read alike."""

import json
from dataclasses import asdict, dataclass, field
from typing import Self

from adanb.io.settings import Kind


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


@dataclass
class Schema:
    """The features and classes of a training file, and its conventions."""

    columns: list[Column]
    target: str
    classes: list[str]  # as typed; numbers in numeric order
    names: list[str]  # of every column in the file
    has_header: bool = True
    group: str | None = None
    annotator: str | None = None
    separator: str | None = None
    code_page: str | None = None
    decimal: str | None = None
    missing: list[str] | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(**fields | {"columns": [Column(**column) for column in fields["columns"]]})
