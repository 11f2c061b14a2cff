"""Fitting beside other work: in processes, in threads, and up to an interruption."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV

from adanb import AdaBoostClassifier, NBAdaClassifier
from adanb._utils.threads import Threads

X, Y = load_digits(return_X_y=True)


def fitted_proba():
    model = NBAdaClassifier(learner=AdaBoostClassifier(10, n_jobs=2), random_state=0, n_jobs=2)
    return model.fit(X, Y).predict_proba(X)


def test_a_parallel_grid_search_equals_a_serial_one():
    model, grid = AdaBoostClassifier(10, random_state=0, n_jobs=2), {"max_depth": [1, 6]}
    serial, parallel = (GridSearchCV(model, grid, cv=2, n_jobs=n).fit(X, Y) for n in (1, 2))
    np.testing.assert_array_equal(*(s.cv_results_["mean_test_score"] for s in (serial, parallel)))


def test_two_threads_fit_at_once():
    with ThreadPoolExecutor(2) as pool:
        fits = [pool.submit(fitted_proba) for _ in range(2)]
    for fit in fits:
        np.testing.assert_array_equal(fit.result(), fitted_proba())


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_fits_after_its_parent():
    expected = fitted_proba()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(fitted_proba(), expected), daemon=True
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_stops_an_endless_fit():
    script = """
import os, signal, threading, numpy as np, adanb
signal.signal(signal.SIGINT, signal.default_int_handler)
X, y = np.random.rand(30_000, 10), np.arange(30_000) % 2
adanb.AdaBoostClassifier(3, n_jobs=2).fit(X, y)
threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
adanb.AdaBoostClassifier(10**9, n_jobs=2).fit(X, y)
"""
    run = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120
    )
    assert run.returncode == -signal.SIGINT and "KeyboardInterrupt" in run.stderr


@pytest.mark.parametrize("n_jobs", [1, 2, 5])
def test_tasks_that_make_tasks_each_run_once(n_jobs):
    done = []

    def task(node):
        done.append(node[0])
        return [(child,) for child in (2 * node[0], 2 * node[0] + 1) if child < 500]

    with Threads(n_jobs) as threads:
        threads.expand(task, (1,))
    assert sorted(done) == list(range(1, 500))


def test_ctrl_c_ends_the_task_of_a_helper_thread():
    both_started, finished = threading.Barrier(2), []

    def task(_):
        both_started.wait()
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt
        finished.extend(Threads().map(time.sleep, [0.01] * 3000))

    with pytest.raises(KeyboardInterrupt), Threads(2) as threads:
        threads.map(task, range(2))
    assert finished == []


def test_ctrl_c_is_safe_wherever_a_kernel_calls_back_into_python():
    # Each fit is interrupted at one more such place, until a fit meets no new one.
    script = """
import contextlib, sys, numpy as np, sklearn.datasets, adanb
from adanb.learning.boosting import growing
growing._CELLS_PER_KERNEL = 500  # Python then directs the top splits, as on a long table
X, y = sklearn.datasets.load_wine(return_X_y=True)
X.flat[::7] = np.nan
interrupted = set()

def fit():
    adanb.NBAdaClassifier(random_state=0, n_jobs=1).fit(X, y).predict(X)
    for tree in adanb.C45Classifier(), adanb.CARTClassifier(random_state=0):
        tree.fit(X, y).predict(X)

def interrupt(frame, event, _):
    if event == "call" and frame.f_globals.get("__name__", "").startswith("numba."):
        place = (frame.f_back.f_code, frame.f_back.f_lasti)
        if place not in interrupted:
            interrupted.add(place)
            raise KeyboardInterrupt

fit()
while not sys.getprofile():  # an exception removes the hook
    sys.setprofile(interrupt)
    with contextlib.suppress(KeyboardInterrupt):
        fit()
assert interrupted
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def test_ctrl_c_is_safe_where_the_compiler_calls_back_into_python(tmp_path):
    script = """
import signal, sys
from adanb.learning.core.probabilities import softmax
signal.signal(signal.SIGINT, signal.default_int_handler)

def interrupt(frame, event, _):
    if event == "call" and frame.f_code.co_name.startswith("_raw_object_cache_"):
        signal.raise_signal(signal.SIGINT)

sys.setprofile(interrupt)
try:
    softmax([[1, 1]])
except KeyboardInterrupt:
    sys.setprofile(None)
    print(softmax([[1, 1]]), signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for _ in "compiling", "loading":
        output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
        assert output == "[[0.5 0.5]] True\n"


def test_compiling_leaves_the_garbage_collector_as_it_was():
    script = """
import gc, numba.core.caching, numpy as np
numba.core.caching.CacheImpl._locator_classes.clear()
from adanb.learning.core.probabilities import normalise
for switch, kind in (gc.enable, np.float32), (gc.disable, np.float64):
    switch()
    normalise(np.ones((1, 1), kind))
    print(gc.isenabled())
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"True", b"False"]


def test_kernels_run_where_no_cache_can_be_written():
    script = """
import numba.core.caching
numba.core.caching.CacheImpl._locator_classes.clear()
from adanb.learning.core.probabilities import softmax
print(softmax([[1, 1]]))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout == "[[0.5 0.5]]\n"
    assert run.stderr.count("compiling") == 1


def test_other_numba_code_works_beside_ours():
    script = """
import numba, adanb
from numba.experimental import jitclass

def fit():
    adanb.AdaBoostClassifier(2, max_depth=2).fit([[0], [1], [2], [3]], [0, 0, 1, 1])

fit()

@jitclass([("total", numba.int64)])
class Counter:
    def __init__(self):
        self.total = 0

    def add(self, amount):
        self.total += amount

counter = Counter()
counter.add(2)
fit()
numba.njit(lambda counter: counter.add(3))(counter)
print(counter.total)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "5\n"


def test_loading_a_kernel_leaves_the_compiler_unloaded():
    script = """
import sys
from adanb.learning.core.probabilities import softmax
softmax([[1, 1]])
print("numba.np.linalg" in sys.modules)
"""
    _, cached = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(2))
    assert cached.strip() == b"False"
