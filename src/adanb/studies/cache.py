"""Finished fits on disk, each under a hash of everything that could change it.

Not `joblib.Memory`: that would hash the table anew for every fit, miss edits to a classifier's
code, and need Dask's workers to share the folder.
"""

import hashlib
import sys
from functools import cache
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import sklearn
from pandas.util import hash_pandas_object
from sklearn.base import clone

import adanb
from adanb._utils.files import SOURCE_FILES, replacing
from adanb.learning.core import encoding
from adanb.learning.core.encoding import TableEncoder
from adanb.learning.core.members import find_params
from adanb.learning.metrics import baseline
from adanb.studies import features, fitting
from adanb.studies.fitting import Outcome, StudyData

_ESTIMATORS = ("learning", "tree")


def fingerprint_data(data: StudyData) -> str:
    encoder = TableEncoder.fit(data.features)
    values = np.asfortranarray(encoder.encode(data.features), dtype=np.float64)
    texts = [
        hash_pandas_object(data.features.iloc[:, p], index=False) for p in encoder.text_columns
    ]
    return joblib.hash([values, np.array(texts), repr(encoder), data.groups])


def fingerprint_classifier(classifier: Any) -> str:
    """Hash its parameters and the code of its parts. The number of threads changes no result."""
    parts = [classifier, *classifier.get_params().values()]
    code = {_fingerprint_module(type(part).__module__) for part in parts if hasattr(part, "fit")}
    # Every fit also passes through these.
    shared = [Path(str(module.__file__)) for module in (fitting, features, encoding, baseline)]
    code |= {sklearn.__version__, _digest(shared)}
    return joblib.hash([on_one_thread(classifier), " ".join(sorted(code))])


def on_one_thread(classifier: Any) -> Any:
    return clone(classifier).set_params(**dict.fromkeys(find_params(classifier, "n_jobs"), 1))


@cache
def _fingerprint_module(name: str) -> str:
    package = sys.modules[name.partition(".")[0]]
    if package is adanb:
        root = Path(adanb.__file__).parent
        files = sorted(file for name in _ESTIMATORS for file in (root / name).rglob(SOURCE_FILES))
    elif source := getattr(sys.modules[name], "__file__", None):
        files = [Path(source)]
    else:  # typed into a notebook, so nothing says when it changes
        return str(np.random.default_rng().random())
    return _digest(files) + getattr(package, "__version__", "")


def _digest(files: list[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def get(folder: Path | None, key: str) -> Outcome | None:
    if folder is None or not (path := folder / f"{key}.npz").exists():
        return None
    with np.load(path) as saved:
        return Outcome(saved["predicted"], saved["dropped"], float(saved["seconds"]))


def put(folder: Path | None, key: str, outcome: Outcome) -> None:
    # A failure may be passing, such as a lack of memory, so the next run tries again.
    if folder is not None and not outcome.error:
        with replacing(folder / f"{key}.npz") as scratch:
            np.savez_compressed(scratch, **outcome._asdict())
