"""Time C4.5 against Weka's J48, for `speed.py`.

It needs liac-arff, Java and Weka, such as Debian's `weka` package. Neither time includes
reading the file.
"""

import re
import subprocess
import tempfile
import time
from pathlib import Path

import arff
import pandas as pd

import adanb

WEKA_JAR = Path("/usr/share/java/weka.jar")


def fit_times(
    X: pd.DataFrame, y: pd.Series, jar: Path = WEKA_JAR, repeats: int = 3
) -> tuple[float, float]:
    """Return the best seconds of C45Classifier and of J48; print how their trees compare."""
    model = adanb.C45Classifier().fit(X, y)  # compiles, if need be
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.arff")
        _write_arff(pd.concat([X, y.astype("category")], axis=1), path)
        j48 = ["java", "-cp", str(jar), "weka.classifiers.trees.J48", "-t", str(path), "-no-cv"]
        for _ in range(repeats):
            start = time.perf_counter()
            model.fit(X, y)
            ours.append(time.perf_counter() - start)
            printed = subprocess.run(j48, capture_output=True, text=True, check=True).stdout
            theirs.append(_number_after("Time taken to build model", printed))
    leaves = model.get_n_leaves(), _number_after("Number of Leaves", printed)
    correct = (model.predict(X) == y).sum(), _number_after("Correctly Classified", printed)
    print(
        "C4.5 and J48: {:.0f} and {:.0f} leaves, {:.0f} and {:.0f} right".format(*leaves, *correct)
    )
    return min(ours), min(theirs)


def _number_after(words: str, printed: str) -> float:
    return float(re.findall(words + r"\D+([\d.]+)", printed)[0])


def _write_arff(table: pd.DataFrame, path: Path) -> None:
    kinds = [
        list(map(str, dtype.categories)) if dtype == "category" else "NUMERIC"
        for dtype in table.dtypes
    ]
    relation = {
        "relation": "table",
        "attributes": list(zip(map(str, table.columns), kinds, strict=True)),
        "data": table.astype(object).where(table.notna(), None).to_numpy().tolist(),
    }
    path.write_text(arff.dumps(relation), encoding="utf-8")
