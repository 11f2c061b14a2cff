"""Finding the data set and the model that a command is to use."""

from pathlib import Path
from typing import Any

from adanb._utils.errors import InputError
from adanb._utils.wording import quoted
from adanb.cli.staleness import require_current
from adanb.io.model_file import load
from adanb.learning.columns.schema import Schema
from adanb.project import paths
from adanb.project.params import load_params
from adanb.reporting.results import CLASSIFIERS

EXPERIMENT = "tuned"


def choose_dataset(dataset: str | None) -> str:
    params = load_params()
    if EXPERIMENT not in params.experiments:
        raise InputError(f"This command needs `experiments.{EXPERIMENT}` in {paths.PARAMS}.")
    names = list(params.datasets)
    if dataset is None and len(names) == 1:
        return names[0]
    if dataset is None or dataset not in names:
        raise InputError(f"Give --dataset with one of this project's: {quoted(names, len(names))}.")
    return dataset


def load_model(model: str, dataset: str | None) -> tuple[Any, Schema]:
    """Return a classifier and its reading rules. Only a file that is named may be out of date."""
    if model in CLASSIFIERS:
        if not paths.PARAMS.exists():
            raise InputError("This folder is no project: go to one, or give --model with a file.")
        file = paths.model(EXPERIMENT, choose_dataset(dataset), model)
        require_current(file, any_version=True)
    elif not (file := Path(model)).exists():
        raise InputError(f"--model takes a file or {', '.join(CLASSIFIERS)}; there is no {model}.")
    classifier = load(file)
    if not hasattr(classifier, "encoder_"):
        raise InputError(f"{file} holds no trained classifier.")
    encoder, rules = classifier.encoder_, paths.schema(file.parent.name)
    # The models of 0.1.0 hold no reading rules, but their project does.
    if encoder.rules is None and rules.exists():
        if model in CLASSIFIERS:
            require_current(rules.parent, any_version=True)
        schema = Schema.from_json(rules.read_text(encoding="utf-8"))
        if encoder.names == [column.name for column in schema.columns]:
            return classifier, schema
    return classifier, encoder.schema
