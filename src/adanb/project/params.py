"""`params.yaml`, checked."""

import difflib
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from ruamel.yaml import YAML, YAMLError

from adanb._utils.errors import InputError
from adanb.io.settings import ReadSettings
from adanb.io.sources import ARCHIVES, BUNDLED
from adanb.learning.core import parameters
from adanb.project import paths
from adanb.project.mistakes import first_mistake
from adanb.project.study_params import StudyParams


def _plain_name(name: str) -> str:
    # A name goes into stage commands and paths.
    if not re.fullmatch(r"\w[\w-]{0,63}", name):
        raise ValueError("a name has up to 64 letters, digits, `_` and `-`, and no dot or space")
    return name


def _class_name(name: Any) -> Any:
    return str(name) if isinstance(name, bool) else name


Name = Annotated[str, AfterValidator(_plain_name)]
Seed = Annotated[int, Field(ge=0, lt=2**32, strict=True)]
Amount = Annotated[float, Field(ge=0, strict=True, allow_inf_nan=False)]
Positive = Annotated[Amount, Field(gt=0)]


def _refuse_unknown_keys(given: Any, known: Collection[str]) -> None:
    for key in given if isinstance(given, dict) else ():
        if key not in known:
            if close := difflib.get_close_matches(str(key), known, n=1):
                hint = f"did you mean `{close[0]}`?"
            elif key in DatasetParams.model_fields:
                hint = "it goes in a data set's entry under `datasets`"
            else:
                hint = f"known are {', '.join(known)}"
            raise ValueError(f"unknown key `{key}`; {hint}")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        _refuse_unknown_keys(given, cls.model_fields)
        return {} if given is None else given


def _arguments(allowed: dict[str, list[Any]]) -> AfterValidator:
    """Hold a mapping to an estimator's own constraints. It keeps its defaults for other keys."""

    def check(given: dict[str, Any] | None) -> dict[str, Any]:
        _refuse_unknown_keys(given, allowed)
        for key, value in (given or {}).items():
            parameters.check_value(f"`{key}`", value, allowed[key])
        return given or {}

    return AfterValidator(check)


class Models(Section):
    adaboost: Annotated[dict[str, Any] | None, _arguments(parameters.ADABOOST)] = {}
    nb: Annotated[dict[str, Any] | None, _arguments(parameters.NAIVE_BAYES)] = {}
    filter: Annotated[dict[str, Any] | None, _arguments(parameters.FILTER)] = {}


class Experiment(Models):
    text_columns: Literal["categories", "codes"] = "categories"
    seed: Seed = 0


class DatasetParams(Section, ReadSettings):
    """One entry under `datasets`."""

    path: str
    target: str | int
    positive: Annotated[str | None, BeforeValidator(_class_name)] = None
    copies: Literal["together", "anywhere"] = "together"
    threshold: Any = None
    class_weight: Any = None
    train: str | None = None
    test: str | None = None
    overrides: dict[str, Models] = {}

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        for key, options in parameters.DECISION.items():
            parameters.check_value(f"`{key}`", getattr(self, key), options)
        inside = all(Path(name).name == name for name in (self.train, self.test) if name)
        if not inside or (self.train is None) != (self.test is None):
            raise ValueError(
                "for a separate test file, `path` is a folder, and `train` and `test` name two "
                "files in it, so that DVC sees an edit to either"
            )
        if self.source and self.source not in (known := [*ARCHIVES, *BUNDLED]):
            raise ValueError(f"the downloads are {', '.join(known)}, not {self.source!r}")
        return self

    @property
    def source(self) -> str | None:
        """The public data set that `path` asks for."""
        return Path(self.path).stem if Path(self.path).parent == paths.DOWNLOADS else None

    def decision(self, classes: Any, positive: int | None) -> dict[str, Any]:
        """Return the arguments that set how a model decides. `positive` is a place in `classes`."""
        label = None if self.threshold is None or positive is None else classes[positive]
        return {key: getattr(self, key) for key in parameters.DECISION} | {"pos_label": label}

    @property
    def files(self) -> tuple[Path, Path | None]:
        """The table, and any separate one of test rows."""
        return Path(self.path, self.train or ""), Path(self.path, self.test) if self.test else None


class Split(Section):
    test_size: Annotated[Positive, Field(lt=1)]
    seed: Seed


class Noise(Section):
    rate: Annotated[Amount, Field(lt=1)]
    kind: Literal["uniform", "class_to_class"]
    seed: Seed


class Params(Section):
    datasets: Annotated[dict[Name, DatasetParams], Field(min_length=1)]
    split: Split
    noise: Noise
    experiments: Annotated[dict[Name, Experiment], Field(min_length=1)]
    paper: bool
    run_studies: list[Name] = []
    studies: dict[Name, StudyParams] = {}

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        if "paper" in self.experiments or (self.paper and "fair" not in self.experiments):
            raise ValueError("`paper: true` rescores `experiments.fair`, and has no entry itself")
        if unknown := sorted(set(self.run_studies) - self.studies.keys()):
            raise ValueError(f"run_studies: no entry under `studies` is named {unknown[0]}")
        for name, dataset in self.datasets.items():
            if unknown := sorted(dataset.overrides.keys() - {"fair", "tuned", *self.experiments}):
                raise ValueError(f"datasets.{name}.overrides: no experiment is named {unknown[0]}")
        return self

    def model_settings(self, experiment: str, dataset: str) -> dict[str, dict[str, Any]]:
        """Return the arguments of `adaboost`, `nb` and `filter`, with the data set's overrides."""
        layers = self.experiments[experiment], self.datasets[dataset].overrides.get(experiment)
        general, special = ((layer or Models()).model_dump(exclude_unset=True) for layer in layers)
        return {part: general.get(part, {}) | special.get(part, {}) for part in Models.model_fields}

    def filter_rule(self, experiment: str, dataset: str) -> str:
        return self.model_settings(experiment, dataset)["filter"].get("rule", "posterior")

    def evaluation(self) -> dict[str, Any]:
        """Return what `evaluate` is to score."""
        sources = {name: entry.source for name, entry in self.datasets.items()}
        return {
            "datasets": list(self.datasets),
            "in_paper": [name for name in ARCHIVES if self.paper and sources.get(name) == name],
            "experiments": ["paper"] * self.paper + list(self.experiments),
            "noise_rate": self.noise.rate,
        }


def read_yaml(path: Path) -> Any:
    try:
        # DVC's parser, for YAML 1.2: `1e-9` is a number, and the class `Yes` is text.
        return YAML(typ="safe").load(path)
    except FileNotFoundError:
        raise InputError(f"There is no {path}: go to a project, or run `adanb init`.") from None
    except YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None


def load_params(path: Path = paths.PARAMS, tracked: bool = False) -> Params:
    """Read and check the params. If they are to be `tracked`, also check that DVC can."""
    given = read_yaml(path)
    try:
        params = Params.model_validate(given)
    except ValidationError as error:
        raise InputError(f"{path}: {first_mistake(error, given)}") from None
    if tracked and (problem := next(_untrackable(params, given), None)):
        raise InputError(f"{path}: {problem}")
    return params


def absent_settings(experiment: Experiment) -> dict[str, Any]:
    """Return the keys that an experiment leaves out, each with a value that changes nothing."""
    return {key: value for key, value in experiment if key not in experiment.model_fields_set}


def mixed_mappings(given: Any, place: str = "") -> Iterator[tuple[str, dict[Any, Any]]]:
    """Yield each mapping that has both text and other keys. DVC cannot sort them to hash them."""
    if isinstance(given, dict) and len({isinstance(key, str) for key in given}) > 1:
        yield place.lstrip("."), given
    if isinstance(given, dict | list):
        for key, value in list(given.items() if isinstance(given, dict) else enumerate(given)):
            yield from mixed_mappings(value, f"{place}.{key}")


def _untrackable(params: Params, given: Any) -> Iterator[str]:
    for section in "datasets", "experiments", "studies":
        for name in given.get(section, ()):
            if not isinstance(name, str):
                yield f'{section}: DVC skips a name that is not text. Write "{name}" in quotes.'
    for name, experiment in params.experiments.items():
        if absent := absent_settings(experiment):
            wanted = ", ".join(f"`{key}: {value}`" for key, value in absent.items())
            yield f"experiments.{name}: DVC tracks keys that are missing. Add {wanted}."
    for place, mapping in mixed_mappings(given):
        key = next(key for key in mapping if not isinstance(key, str))
        yield f'{place}: DVC cannot track numbers beside names. Write "{key}" in quotes.'
