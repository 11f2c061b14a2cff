"""Print the seconds that an older peer takes for 50 stumps. `speed.py` runs this."""

import sys
import timeit
import warnings

import numpy as np

peer, path = sys.argv[1:]
X, y = np.load(path).values()
if peer == "daal4py":
    from daal4py.sklearn.ensemble import AdaBoostClassifier

    model = AdaBoostClassifier(max_tree_depth=1, max_iterations=50, accuracy_threshold=0)
else:
    from sklearn.ensemble import AdaBoostClassifier

    model = AdaBoostClassifier(n_estimators=50, algorithm="SAMME.R")
warnings.simplefilter("ignore", FutureWarning)
repeats = 3 if X.size < 1_000_000 else 1
print(min(timeit.repeat(lambda: model.fit(X, y), number=1, repeat=repeats)))
