import subprocess
import sys

import pytest

START = """
import sys
from adanb.project.startup import cut_overheads
cut_overheads()
"""


def printed(script):
    return subprocess.check_output([sys.executable, "-c", START + script], text=True).split()


def test_scikit_learn_comes_without_scipy_stats_until_that_is_called():
    script = """
import sklearn.calibration
from scipy.stats import rankdata
print("scipy.stats.distributions" in sys.modules, *rankdata([7, 5]))
"""
    assert printed(script) == ["False", "2.0", "1.0"]


@pytest.mark.parametrize(
    "script",
    [
        "from scipy import stats; print(stats.norm.cdf(0))",
        "from scipy.stats.mstats import mquantiles; print(*mquantiles([0, 1], 0.5))",
    ],
)
def test_the_rest_of_a_deferred_module_works(script):
    assert printed(script) == ["0.5"]
