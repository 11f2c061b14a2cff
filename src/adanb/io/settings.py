"""What a user can say about a file when the reader cannot tell by itself."""

import codecs
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, StrictBool, StrictInt, ValidationError, field_validator

from adanb._utils.errors import InputError
from adanb.learning.columns.schema import Kind


class ReadSettings(BaseModel):
    """Optional settings of one file. A column is given by its name or its position."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    types: dict[str | StrictInt, Kind] = {}
    drop: list[str | StrictInt] = []
    group: str | StrictInt | None = None
    annotator: str | StrictInt | None = None
    missing: list[str] | None = None
    header: StrictBool | int | None = None  # the header's row number, or whether there is one
    separator: str | None = None
    quotes: StrictBool | None = None  # whether they enclose cells, or are just text
    decimal: Literal[".", ","] | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    encoding: str | None = None
    sheet: str | None = None

    @classmethod
    def checked(cls, settings: Mapping[str, Any]) -> Self:
        """Validate `settings`, with one line about the first mistake."""
        try:
            return cls(**settings)
        except ValidationError as error:
            mistake = error.errors()[0]
            name = mistake["loc"][0]
            problem = mistake["msg"].removeprefix("Value error, ")
            if name not in cls.model_fields:
                problem = f"the settings are {', '.join(cls.model_fields)}"
            raise InputError(f"Cannot use the setting `{name}`: {problem}.") from None

    @classmethod
    def from_options(cls, options: Iterable[str]) -> Self:
        """Read a command's `KEY=VALUE` options. Lists and mappings are written as in YAML."""
        import yaml

        settings: dict[str, Any] = {}
        for option in options:
            key, _, value = option.partition("=")
            try:
                if key in {"header", "quotes"}:
                    settings[key] = yaml.safe_load(value)
                elif key == "types" or (key in {"drop", "missing"} and value.startswith("[")):
                    settings[key] = yaml.load(value, yaml.BaseLoader)  # all text: `No` is a name
                else:
                    settings[key] = value
            except yaml.YAMLError:
                raise InputError(
                    f"Cannot use the setting `{key}`: {value!r} is not YAML."
                ) from None
        return cls.checked(settings)

    @field_validator("drop", "missing", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | int | float) else value

    @field_validator("header")
    @classmethod
    def _counts_from_one(cls, header: bool | int | None) -> bool | int | None:
        if type(header) is int and header < 1:
            raise ValueError("rows count from 1; `false` says that there is no header")
        return header

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator is not None:
            separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator, separator)
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
                raise ValueError("give one ASCII character, `tab` or `space`")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            codecs.lookup(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"{encoding!r} is not a known encoding") from None
        return encoding
