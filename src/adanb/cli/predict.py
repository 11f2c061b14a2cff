"""`adanb predict`: a trained model, applied to new rows."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from adanb._utils.errors import InputError
from adanb._utils.files import first_line, guard_output
from adanb._utils.wording import counted
from adanb.cli.trained import load_model
from adanb.io.dataset import Dataset
from adanb.io.reading import read_like
from adanb.io.settings import ReadSettings
from adanb.io.writing import write_columns
from adanb.learning.columns.values import as_text, fold

# How the header of an earlier output ends. A column that was added since makes it the user's.
_ADDED_NAMES = re.compile(
    r',((?:new_)*)prediction(,(\1probability_[^,]*|"\1probability_([^"]|"")*"))+(,\1reasons)?$'
)


def predict(
    file: Path,
    output: Path,
    model: str = "nb_ada",
    dataset: str | None = None,
    settings: ReadSettings | None = None,
    explain: bool = False,
    force: bool = False,
) -> None:
    """Write the rows of `file` as they were typed, with a prediction and class probabilities."""
    guard_output(output, _is_prediction, force=force, inputs=[file, Path(model)])
    if output.suffix.lower() not in {".csv", ".txt", ""}:
        raise InputError(f"{output}: the output is a CSV file, so give a name that ends in .csv.")
    classifier, schema = load_model(model, dataset)
    rows = read_like(file, schema, settings, labelled=False)
    probabilities = classifier.predict_proba(rows.features)

    classes = [str(name) for name in classifier.classes_]
    predicted = classifier.decide(probabilities)
    added = {"prediction": pa.array(classes).take(predicted)}
    # The model's classes, in the training file's order. Either may have some that the other lacks.
    by_class = dict(zip(classes, probabilities.round(6).T, strict=True))
    for name in dict.fromkeys([*schema.classes, *classes]):
        if name in by_class:
            added[f"probability_{name}"] = pa.array(by_class[name])
    if explain:
        added["reasons"] = _reasons(classifier, rows, predicted)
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


def _reasons(classifier: Any, rows: Dataset, predicted: np.ndarray) -> pa.Array:
    from adanb.learning.core.reasons import explain

    def as_typed(name: str) -> list[str]:
        return as_text(rows.cells.columns[rows.cells.find(name, "the column")]).to_pylist()

    return pa.array(explain(classifier, rows.features, predicted, cells=as_typed))


def _is_prediction(path: Path) -> bool:
    return bool(_ADDED_NAMES.search(first_line(path)))


def _free_prefix(names: list[str], taken: list[str]) -> str:
    """Return what to put before `names` so that none repeats one of the user's."""
    folded, prefix = set(map(fold, taken)), ""
    while any(fold(prefix + name) in folded for name in names):
        prefix += "new_"
    return prefix
