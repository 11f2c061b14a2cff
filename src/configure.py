"""Check params.yaml, and write each stage's settings with the data set's overrides applied.

DVC cannot track a key that only some data sets have. It tracks these files instead, so an edit
reruns just the stages whose settings changed.
"""

import shutil
from pathlib import Path

from adanb._utils.errors import InputError
from adanb.io.sources import ARCHIVES
from adanb.project import paths
from adanb.project.params import Params, load_params
from adanb.project.stage import run, write_json


def main() -> None:
    params = load_params()
    for name, entry in params.datasets.items():
        if not entry.source and not Path(entry.path).exists():
            raise InputError(f"{paths.PARAMS}: datasets.{name}.path: there is no {entry.path!r}.")
        write_dataset_settings(params, name)
    sources = {name: entry.source for name, entry in params.datasets.items() if entry.source}
    write_json(paths.settings("download"), sorted(set(sources.values())))
    evaluation = {
        "datasets": list(params.datasets),
        "in_paper": [name for name in ARCHIVES if params.paper and sources.get(name) == name],
        "experiments": ["paper"] * params.paper + list(params.experiments),
        "noise_rate": params.noise.rate,
    }
    write_json(paths.settings("evaluate"), evaluation)
    for name in params.run_studies:
        write_json(paths.settings("studies", name), params.studies[name].model_dump())
        paths.INPUT.mkdir(exist_ok=True)  # `study` depends on it, whether or not it has files
    forget_removed(params)


def write_dataset_settings(params: Params, name: str) -> None:
    entry = params.datasets[name]
    files = entry.model_dump(include={"path", "train", "test", "target"})
    # As pairs, since JSON would turn a key that is a column's position into text.
    reading = entry.reading | {"types": list(entry.types.items())}
    write_json(paths.settings(name, "preprocess"), {**files, "reading": reading})
    splitting = params.model_dump(include={"split", "noise"})
    positive = None if entry.positive is None else str(entry.positive)
    write_json(paths.settings(name, "split"), {**splitting, "positive": positive})
    for experiment, settings in params.experiments.items():
        shared = settings.model_dump(include={"text_columns", "seed"})
        for part, values in {"shared": shared, **params.model_settings(experiment, name)}.items():
            write_json(paths.settings(name, experiment, part), values)


def forget_removed(params: Params) -> None:
    """`evaluate` depends on the whole folder, so leftovers would end up in dvc.lock."""
    for pattern, wanted in ("*/", params.datasets), ("*/*/", params.experiments):
        for folder in list(paths.OUTCOMES.glob(pattern)):
            if folder.name not in wanted:
                shutil.rmtree(folder)


if __name__ == "__main__":
    run(main)
