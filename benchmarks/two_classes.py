"""Print the seconds that one contender takes for 100 trees of depth 6, on two threads.

    python benchmarks/two_classes.py adanb|LightGBM TABLE.npz

`speed.py` runs it. In a process of its own, a contender meets no other's idle threads, and adanb
can come from any checkout.
"""

import sys
from functools import partial

import numpy as np
from lightgbm import LGBMClassifier
from timing import seconds

from adanb import AdaBoostClassifier

COMMON = {"n_estimators": 100, "max_depth": 6, "learning_rate": 0.1, "n_jobs": 2, "random_state": 0}
CONTENDERS = {
    "adanb": AdaBoostClassifier(algorithm="SAMME.R", **COMMON),
    "LightGBM": LGBMClassifier(num_leaves=64, verbose=-1, **COMMON),
}

if __name__ == "__main__":
    table = np.load(sys.argv[2])
    fit = partial(CONTENDERS[sys.argv[1]].fit, table["X"], table["y"])
    fit()  # compiles or loads the kernels
    print(seconds(fit))
