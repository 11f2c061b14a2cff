"""The hybrids of one experiment, and what their filters drop."""

from typing import Any

import pandas as pd

from adanb.hybrid.classifiers import AdaNBClassifier, NBAdaClassifier, NoiseFilteredClassifier
from adanb.noise.report import NoiseReport
from adanb.project.training import Training


def hybrids(training: Training) -> dict[str, NoiseFilteredClassifier]:
    settings = {**training.settings("filter"), "random_state": training.shared["seed"]}
    return {
        "ada_nb": AdaNBClassifier(training.adaboost(), training.nb(), **settings),
        "nb_ada": NBAdaClassifier(training.nb(), training.adaboost(), **settings),
    }


def count_dropped(report: NoiseReport, rows: pd.DataFrame) -> dict[str, Any]:
    """Count the rows that a filter drops and, with label noise, the flipped rows it finds."""
    rate = None if report.rate is None else round(report.rate, 6)
    counts = {"rows": len(rows), "dropped": int(report.mask.sum()), "noise_rate": rate}
    if (flipped := rows.get("flipped")) is not None:
        counts |= {"flipped": int(flipped.sum()), "found": int(flipped[report.mask].sum())}
    return counts
