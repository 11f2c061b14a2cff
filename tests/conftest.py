import atexit
import gc
import os
from pathlib import Path

import pytest

os.environ["DVC_NO_ANALYTICS"] = "1"


@pytest.fixture(scope="session")
def real_data():
    """The folder with `uci/`, `benchmark/`, `as-saved/` and `weka/`."""
    if not os.environ.get("ADANB_DATASETS"):
        pytest.skip("ADANB_DATASETS does not name the folder of real data sets")
    return Path(os.environ["ADANB_DATASETS"])


def pytest_sessionfinish():
    # Stages and commands freeze the collector. Run in this process, that would look like a leak.
    atexit.unregister(gc.freeze)
    gc.unfreeze()
