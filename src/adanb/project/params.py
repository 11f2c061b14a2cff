"""`params.yaml`, checked."""

import difflib
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from adanb._utils.errors import InputError
from adanb.io.settings import ReadSettings
from adanb.io.sources import ARCHIVES, BUNDLED
from adanb.project import paths
from adanb.project.study_params import StudyParams


def _plain_name(name: str) -> str:
    # A name goes into stage commands and paths.
    if not re.fullmatch(r"\w[\w-]{0,63}", name):
        raise ValueError("a name has up to 64 letters, digits, `_` and `-`, and no dot or space")
    return name


Name = Annotated[str, AfterValidator(_plain_name)]
Auto = Literal["auto"]
Count = Annotated[int, Field(ge=1, strict=True)]
Seed = Annotated[int, Field(ge=0, lt=2**32, strict=True)]
Amount = Annotated[float, Field(ge=0, strict=True, allow_inf_nan=False)]
Positive = Annotated[Amount, Field(gt=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(str(key), cls.model_fields, n=1)
                hint = f"did you mean `{close[0]}`?" if close else ", ".join(cls.model_fields)
                raise ValueError(f"unknown key `{key}`; {hint if close else f'known are {hint}'}")
        return {} if given is None else given


# Only the keys that the user wrote reach an estimator, which keeps its own defaults.
class AdaBoostParams(Section):
    n_estimators: Count | Auto = "auto"
    learning_rate: Positive | Auto = "auto"
    max_depth: Count | Auto | None = "auto"
    max_features: (
        Count | Annotated[Positive, Field(le=1)] | Literal["auto", "sqrt", "log2"] | None
    ) = "auto"
    min_samples_leaf: Count | Auto = "auto"
    algorithm: Literal["auto", "SAMME", "SAMME.R", "M1"] = "auto"


class NBParams(Section):
    numeric: Literal["auto", "gaussian", "binned"] = "auto"
    alpha: Amount = 1.0
    n_bins: Annotated[Count, Field(ge=2, le=255)] | Auto = "auto"
    var_smoothing: Amount = 1e-9
    variance_floor: Literal["column", "shared"] = "column"
    all_gaussian: bool = False


class FilterParams(Section):
    rule: Literal["posterior", "misclassified", "consensus"] = "posterior"


class Models(Section):
    adaboost: AdaBoostParams = AdaBoostParams()
    nb: NBParams = NBParams()
    filter: FilterParams = FilterParams()


class Experiment(Models):
    text_columns: Literal["categories", "codes"] = "categories"
    seed: Seed = 0


class DatasetParams(Section, ReadSettings):
    """One entry under `datasets`."""

    path: str
    target: str | int
    positive: str | bool | None = None
    train: str | None = None
    test: str | None = None
    overrides: dict[str, Models] = {}

    @model_validator(mode="after")
    def _files_are_tracked(self) -> Self:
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

    @property
    def reading(self) -> dict[str, Any]:
        """The settings that the user gave for the reader."""
        return self.model_dump(include=set(ReadSettings.model_fields), exclude_unset=True)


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


def load_params(path: Path = paths.PARAMS) -> Params:
    try:
        # DVC's parser, for YAML 1.2: `1e-9` is a number, and the class `Yes` is text.
        given = YAML(typ="safe").load(path)
        return Params.model_validate(given)
    except FileNotFoundError:
        raise InputError(f"There is no {path}: go to a project, or run `adanb init`.") from None
    except YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    except ValidationError as error:
        raise InputError(f"{path}: {_first_mistake(error, given)}") from None


def _first_mistake(error: ValidationError, given: Any) -> str:
    """Name the key, and say what it takes. A value that fits no option fails once for each."""
    mistakes = [(_key_of(mistake, given), mistake) for mistake in error.errors()]
    key, first = mistakes[0]
    messages = dict.fromkeys(mistake["msg"] for place, mistake in mistakes if place == key)
    problem = ", or ".join(messages).replace(", or Input should be", ", or")
    problem = problem.replace("Input should", "should").replace("Value error, ", "")
    if first["type"] == "missing":
        problem = "is missing"
    elif first["type"] != "value_error":
        problem += f", not {first['input']!r}"
    return (f"{key}: " if key else "") + problem + ("" if problem.endswith("?") else ".")


def _key_of(mistake: Any, given: Any) -> str:
    """Return the dotted key, without the names that pydantic adds for a type's options."""
    keys = []
    for key in mistake["loc"]:
        if isinstance(given, list):
            given = dict(enumerate(given))
        if isinstance(given, dict) and key in given:
            keys.append(key)
            given = given[key]
    if mistake["type"] == "missing":
        keys.append(mistake["loc"][-1])
    return ".".join(map(str, keys))
