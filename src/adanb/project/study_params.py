"""One entry under `studies` in `params.yaml`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from adanb.io.settings import ReadSettings
from adanb.project import paths


class StudyFile(ReadSettings):
    """A data set that only studies use."""

    path: str
    target: str | int
    positive: str | None = None

    @field_validator("path")
    @classmethod
    def _is_tracked(cls, path: str) -> str:
        if paths.INPUT not in Path(path).parents or ".." in Path(path).parts:
            raise ValueError(f"a study's own files go in {paths.INPUT}/, where DVC sees an edit")
        return path


class StudyParams(BaseModel):
    """The arguments of `run_study`. A data set with no file is the pipeline's of that name."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    datasets: dict[str, StudyFile | None] = Field(min_length=1)
    classifiers: dict[str, str | dict[str, Any]] = Field(min_length=1)
    resampling: Literal["kfold", "holdout", "bootstrap"] = "kfold"
    repeats: int = Field(1, ge=1)
    folds: int = Field(10, ge=2)
    test_size: float = Field(0.3, gt=0, lt=1)
    noise_rates: list[Annotated[float, Field(ge=0, lt=1)]] = Field([0.0], min_length=1)
    noise_kind: Literal["uniform", "class_to_class"] = "uniform"
    seed: int = Field(0, ge=0, lt=2**31)
    n_jobs: int = -1
    scheduler: str | None = None
