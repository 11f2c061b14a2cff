"""What users wait for: whole commands, from one checkout of adanb or from two."""

import contextlib
import shutil
import tempfile
from pathlib import Path

import pandas as pd
from real_data import FURTHER, folder
from timing import command, once, seconds, show

ROOT = Path(__file__).parents[1]


class Checkout:
    """Runs commands on the code in `root`, with a kernel cache that starts empty."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self.root = root.resolve()
        self._environment = {
            "PYTHONPATH": str(self.root / "src"),
            "NUMBA_CACHE_DIR": str(scratch / "kernels"),
            "ADANB_MIRROR": str(folder().resolve() / "uci"),
            "DVC_NO_ANALYTICS": "1",
        }
        self._telco = folder().resolve() / FURTHER["telco"][0]

    def run(self, *words: object) -> float:
        return once(command(*words, **self._environment))

    def best(self, *words: object) -> float:
        return seconds(command(*words, **self._environment))

    def time_small_projects(self) -> dict[str, float]:
        repro = {}
        telco = ("--data", self._telco, "--target", FURTHER["telco"][1])
        for name, options in ("first", telco), ("telco", telco), ("demo", ()):
            self.run("adanb", "init", name, *options)
            with contextlib.chdir(name):
                repro[name] = self.run("dvc", "repro")
        with contextlib.chdir("telco"):
            pd.read_csv(self._telco, nrows=1).to_csv("row.csv", index=False)
            return {
                "Compilation in a first project on Telco": repro["first"] - repro["telco"],
                "dvc repro in a new project on Telco": repro["telco"],
                "The demo's dvc repro": repro["demo"],
                "dvc repro with nothing to do": self.best("dvc", "repro"),
                "adanb predict on one row": self.best("adanb", "predict", "row.csv"),
                "adanb --help": self.best("adanb", "--help"),
            }

    def time_paper(self) -> dict[str, float]:
        with contextlib.chdir(self._copy("compiling")):  # the kernels that only long tables need
            self.run("dvc", "repro", "train_adaboost@adult-tuned")
        with contextlib.chdir(self._copy("paper")):
            self.run("dvc", "repro", "download")
            return {"Full dvc repro on the paper's data": self.run("dvc", "repro")}

    def _copy(self, name: str) -> str:
        Path(name, ".dvc").mkdir(parents=True)
        Path(name, "src").symlink_to(self.root / "src")  # a copy would compile every kernel again
        # A clone has dvc.lock too, all of which DVC rewrites after each stage.
        for file in (
            "dvc.yaml",
            "dvc.lock",
            "params.yaml",
            ".dvc/config",
            ".dvcignore",
            ".gitignore",
        ):
            shutil.copy(self.root / file, Path(name, file))
        self.run("git", "init", name)
        return name


def time_commands(baseline: Path | None, with_paper: bool) -> None:
    """Each checkout runs twice, in the order A, B, B, A, since a shared host's speed drifts."""
    roots = ({"Baseline, s": baseline} if baseline else {}) | {"adanb, s": ROOT}
    runs = []
    for name in [*roots, *reversed(roots)]:
        with tempfile.TemporaryDirectory() as scratch:
            checkout = Checkout(roots[name], Path(scratch))
            with contextlib.chdir(scratch):
                times = checkout.time_small_projects()
                times |= checkout.time_paper() if with_paper else {}
        runs.append(pd.Series(times, name=name))
    figures = pd.DataFrame(runs).groupby(level=0, sort=False).mean().T
    if baseline:
        figures["Times as fast"] = figures["Baseline, s"] / figures["adanb, s"]
    show("Commands", figures.to_dict("index"))
