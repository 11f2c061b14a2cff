"""One entry under `studies` in `params.yaml`."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class StudyParams(BaseModel):
    model_config = ConfigDict(extra="forbid")

    datasets: dict[str, Any]
    classifiers: dict[str, Any]
    resampling: Literal["kfold", "holdout", "bootstrap"] = "kfold"
    repeats: int = Field(1, ge=1)
