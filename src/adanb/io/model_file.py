"""Models in files of arrays and JSON. Loading one runs no code from it.

A file is three lines, then the bytes of its arrays end to end:

    adanb model <format version>
    <CRC-32 of all that follows>
    <JSON>

In the JSON, null, booleans, finite numbers, text and lists stand for themselves. Anything else
is `{name: contents}`, where the name is a key of `STORED` or `_VALUES`, "array" or "same_encoder".
"""

import dataclasses
import datetime
import json
import math
import os
import re
import zlib
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import pandas as pd

from adanb._utils.errors import InputError
from adanb._utils.files import replacing
from adanb.io import stored_format_1
from adanb.io.stored_checks import check_arrays, check_predicts
from adanb.io.stored_names import STORED

FORMAT_VERSION = 3

_KIND_AT = {stored.place: kind for kind, stored in STORED.items()}
# A frame's index may name customers, and a model file is made to be handed on.
_NEVER_STORED = {"index", "_metadata_request"}
_RAW_KINDS = "biufcmMSU"  # dtypes whose bytes hold no pointer


class _Value(NamedTuple):
    kind: type
    take_apart: Callable[[Any], Any]
    rebuild: Callable[[Any], Any]


def _iso(kind: Any) -> _Value:
    return _Value(kind, kind.isoformat, kind.fromisoformat)


def _fields(kind: type, *names: str) -> _Value:
    return _Value(kind, lambda value: [getattr(value, name) for name in names], lambda v: kind(*v))


def _random_state(state: tuple) -> np.random.RandomState:
    generator = np.random.RandomState()
    generator.set_state(state)
    return generator


# Containers, and whatever else may be a label or a parameter.
_VALUES = {
    "bytes": _Value(bytes, bytes.hex, bytes.fromhex),
    "date": _iso(datetime.date),
    "datetime": _iso(datetime.datetime),
    "decimal": _Value(Decimal, str, Decimal),
    "dict": _Value(dict, lambda mapping: list(map(list, mapping.items())), dict),
    "duration": _fields(datetime.timedelta, "days", "seconds", "microseconds"),
    "float": _Value(float, str, float),
    "fraction": _fields(Fraction, "numerator", "denominator"),
    "interval": _fields(pd.Interval, "left", "right", "closed"),
    "objects": _Value(
        np.ndarray,
        lambda array: [list(array.shape), array.ravel().tolist()],
        lambda parts: np.fromiter(parts[1], object).reshape(parts[0]),
    ),
    "period": _Value(
        pd.Period,
        lambda period: [period.ordinal, period.freqstr],
        lambda parts: pd.Period(ordinal=parts[0], freq=parts[1]),
    ),
    "random_state": _Value(np.random.RandomState, lambda rng: rng.get_state(), _random_state),
    "scalar": _Value(np.generic, np.asarray, lambda array: array[()]),
    "time": _iso(datetime.time),
    "timedelta": _Value(pd.Timedelta, pd.Timedelta.to_numpy, pd.Timedelta),
    "timestamp": _Value(pd.Timestamp, pd.Timestamp.isoformat, pd.Timestamp),
    "tuple": _Value(tuple, list, tuple),
    "uuid": _Value(UUID, str, UUID),
}
_NAME_OF = {value.kind: name for name, value in _VALUES.items()}


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write one of adanb's classifiers to `path`. The same model always gives the same bytes."""
    writer = _Writer()
    text = json.dumps(writer.encode(model), separators=(",", ":"))
    chunks: list[Any] = [text.encode() + b"\n", *writer.arrays]
    checksum = 0
    for chunk in chunks:
        checksum = zlib.crc32(chunk, checksum)
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines([f"adanb model {FORMAT_VERSION}\n{checksum:08x}\n".encode(), *chunks])


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote."""
    try:
        with Path(path).open("rb") as file:
            version = _read_version(file.readline(32), path)
            checksum, text, raw = file.readline(), file.readline(), file.read()
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from None
    if checksum != b"%08x\n" % zlib.crc32(raw, zlib.crc32(text)):
        raise InputError(f"{path} is damaged: its checksum is wrong. Copy or train it again.")
    try:
        return json.loads(text, object_hook=_Reader(raw, version))
    except Exception as error:  # arrays that do not fit can make numpy and numba raise anything
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{path} is damaged, or needs a newer adanb: {cause}") from error


def _read_version(first_line: bytes, path: object) -> int:
    found = re.fullmatch(rb"adanb model ([1-9]\d*)\r?\n", first_line)
    if not found:
        raise InputError(f"{path} is not a model saved by adanb.")
    if int(found[1]) > FORMAT_VERSION:
        raise InputError(
            f"{path} was saved by a newer adanb, in format {int(found[1])}; "
            f"this one reads up to format {FORMAT_VERSION}. Upgrade adanb."
        )
    return int(found[1])


class _Writer:
    """Turns values into JSON data, and collects the bytes of their arrays."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self._encoders: list[int] = []  # by `id`

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (str, int, bool) or (kind is float and math.isfinite(value)):
            return value
        if kind is list:
            return [self.encode(item) for item in value]
        if isinstance(value, np.ndarray) and value.dtype.kind in _RAW_KINDS:
            dtype = value.dtype.newbyteorder("<")
            self.arrays.append(value.astype(dtype, copy=False).ravel().view(np.uint8))
            return {"array": [dtype.str, value.shape]}
        family = next((base for base in (np.generic, dict) if isinstance(value, base)), kind)
        if name := _NAME_OF.get(family):
            return {name: self.encode(_VALUES[name].take_apart(value))}
        if not (name := _KIND_AT.get(f"{kind.__module__}.{kind.__name__}")):
            raise InputError(
                f"Cannot save {kind.__name__} (from {kind.__module__}): a model file holds only "
                "adanb's own classifiers and plain values, so that loading it runs no code."
            )
        if name == "boosted_trees":
            from adanb.learning.boosting.packing import PackedTrees  # late, as it imports numba

            return self.encode(PackedTrees.of(value))
        if name == "encoder":  # a model's parts share one, and its vocabulary may be large
            if id(value) in self._encoders:
                return {"same_encoder": self._encoders.index(id(value))}
            self._encoders.append(id(value))
        return {name: self.encode(_state(value, STORED[name].fields))}


def _state(instance: Any, fields: dict[str, str]) -> list[dict[str, Any]]:
    """Return the constructor's arguments, and the attributes that fitting added."""
    stored_as = {attribute: name for name, attribute in fields.items()}

    def values(names: Iterable[str]) -> dict[str, Any]:
        kept = (name for name in names if name not in _NEVER_STORED)
        return {stored_as.get(name, name): getattr(instance, name) for name in kept}

    if dataclasses.is_dataclass(instance):
        return [values(field.name for field in dataclasses.fields(instance) if field.init), {}]
    arguments = instance.get_params(deep=False)
    return [arguments, values(sorted(vars(instance).keys() - arguments.keys()))]


def _build(kind: str, arguments: dict[str, Any], fitted: dict[str, Any]) -> Any:
    """Undo `_state`."""
    place, fields = STORED[kind]
    module, _, class_name = place.rpartition(".")
    built = getattr(import_module(module), class_name)

    def renamed(values: dict[str, Any]) -> dict[str, Any]:
        return {fields.get(name, name): value for name, value in values.items()}

    check_arrays(kind, arguments | fitted)
    instance = built(**renamed(arguments) if dataclasses.is_dataclass(built) else arguments)
    if taken := [attribute for attribute in renamed(fitted) if hasattr(built, attribute)]:
        raise ValueError(f"it replaces {class_name}.{taken[0]}.")
    vars(instance).update(renamed(fitted))
    if "classes" in fitted or "encoder" in fitted:
        check_predicts(instance)
    return instance


@dataclasses.dataclass
class _Reader:
    """Rebuilds each `{name: contents}` as the JSON parser closes it, so inner values come first."""

    raw: bytes
    version: int
    position: int = 0
    encoders: list[Any] = dataclasses.field(default_factory=list)

    def __call__(self, tagged: dict[str, Any]) -> Any:
        [(name, contents)] = tagged.items()
        if name == "array":
            return self._next_array(np.dtype(contents[0]), contents[1])
        if name == "same_encoder":
            return self.encoders[contents]
        if name in _VALUES:
            return _VALUES[name].rebuild(contents)
        if self.version == 1 and name in stored_format_1.KINDS:
            name, *contents = stored_format_1.migrate(name, *contents)
        if name not in STORED:
            raise ValueError(f"it holds an unknown {name!r}.")
        built = _build(name, *contents)
        if name == "encoder":
            self.encoders.append(built)
        return built.unpack() if name == "packed_trees" else built

    def _next_array(self, dtype: np.dtype, shape: list[int]) -> np.ndarray:
        if dtype.kind not in _RAW_KINDS:
            raise ValueError(f"it holds an array of {dtype}.")
        array = np.frombuffer(self.raw, dtype, math.prod(shape), self.position).reshape(shape)
        self.position += array.nbytes
        return array.astype(dtype.newbyteorder("="))  # a copy, so aligned and writable
