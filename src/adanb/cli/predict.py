"""`adanb predict`: a project's trained model, applied to new rows."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from adanb._utils.errors import InputError
from adanb.io.cells import counted, fold, quoted
from adanb.io.model_file import load
from adanb.io.reading import read_like
from adanb.io.schema import Schema
from adanb.io.settings import ReadSettings
from adanb.io.writing import check_output, write_columns
from adanb.project import paths
from adanb.project.params import load_params

_EXPERIMENT = "tuned"


def predict(
    file: Path,
    output: Path,
    model: str = "nb_ada",
    dataset: str | None = None,
    settings: ReadSettings | None = None,
) -> None:
    """Write the rows of `file` as they were typed, with a prediction and class probabilities."""
    check_output(output, file)
    schema, classifier = _load_trained(_choose_dataset(dataset), model)
    rows = read_like(file, schema, settings, labelled=False)
    assert rows.cells is not None
    probabilities = classifier.predict_proba(rows.features)

    classes = [str(name) for name in classifier.classes_]
    added = {"prediction": pa.array(classes).take(probabilities.argmax(axis=1))}
    position_of = {name: position for position, name in enumerate(classes)}
    for name in schema.classes:
        if name in position_of:  # the model may have had no training row of a tiny class
            added[f"probability_{name}"] = pa.array(
                np.round(probabilities[:, position_of[name]], 6)
            )
    typed = rows.cells.header or []
    prefix = _free_prefix(list(added), typed)
    write_columns(
        [*typed, *(prefix + name for name in added)],
        [*rows.cells.columns, *(pa.chunked_array([column]) for column in added.values())],
        output,
    )
    for note in rows.notes:
        print(note)
    written = counted(len(probabilities), "row")
    print(f"Wrote {written} to {output}; the predicted class is in the column {prefix}prediction.")


def _choose_dataset(dataset: str | None) -> str:
    params = load_params()
    if _EXPERIMENT not in params.experiments:
        raise InputError(f"Predictions need `experiments.{_EXPERIMENT}` in {paths.PARAMS}.")
    names = list(params.datasets)
    if dataset is None and len(names) == 1:
        return names[0]
    if dataset is None or dataset not in names:
        raise InputError(f"Give --dataset with one of this project's: {quoted(names, len(names))}.")
    return dataset


def _load_trained(dataset: str, model: str) -> tuple[Schema, Any]:
    schema_file, model_file = paths.schema(dataset), paths.model(_EXPERIMENT, dataset, model)
    if not (schema_file.is_file() and model_file.is_file()):
        raise InputError(f"There is no trained {model} model of {dataset}: run `dvc repro` first.")
    schema, classifier = Schema.from_json(schema_file.read_text(encoding="utf-8")), load(model_file)
    encoder = classifier.encoder_
    trained = list(zip(encoder.names, map(bool, encoder.categories), strict=True))
    current = {column.name: column.kind == "category" for column in schema.columns}
    # A category column with no value in the training rows counts as numeric there.
    same = encoder.names == list(current) and all(current[name] >= text for name, text in trained)
    if not same or not set(map(str, classifier.classes_)) <= set(schema.classes):
        raise InputError(f"The {model} model is older than the data of {dataset}: run `dvc repro`.")
    return schema, classifier


def _free_prefix(names: list[str], taken: list[str]) -> str:
    """Return what to put before `names` so that none repeats one of the user's."""
    folded, prefix = set(map(fold, taken)), ""
    while any(fold(prefix + name) in folded for name in names):
        prefix += "new_"
    return prefix
