import runpy
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import load_wine

from adanb import InputError
from adanb.project import paths
from adanb.project.table import Table

ROOT = Path(__file__).parents[2]
PARAMS = """
datasets:
  own: {path: input/wine.csv, target: target, positive: "no"}
split: {test_size: 0.3, seed: 1}
noise: {rate: 0, kind: uniform, seed: 2}
experiments: {tuned: {text_columns: categories, seed: 0, adaboost: {}, nb: {}, filter: {}}}
paper: false
run_studies: [mine]
studies:
  mine:
    datasets: {own: null, file: {path: input/wine.csv, target: target, drop: [ash]}}
    classifiers: {NB: nb, Guess: sklearn.dummy.DummyClassifier}
    folds: 3
    noise_rates: [0, 0.2]
    n_jobs: 1
"""


@pytest.fixture
def run_stage(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wine = load_wine(as_frame=True).frame
    paths.INPUT.mkdir()
    wine.to_csv("input/wine.csv", index=False)
    labels = pd.Categorical(wine.pop("target").eq(0).map({True: "yes", False: "no"}))
    Table(wine, pd.DataFrame({"label": labels})).save(paths.prepared("own"))

    def run(params=PARAMS):
        paths.PARAMS.write_text(params)
        runpy.run_path(str(ROOT / "src/study.py"))["main"]("mine")
        return {path.name: path.read_bytes() for path in paths.study("mine").iterdir()}

    return run


def test_the_stage_studies_the_pipelines_data_and_its_own_files(run_stage, capsys):
    files = run_stage()
    assert "24 fits, 0 failed" in capsys.readouterr().out
    fits = pd.read_csv(paths.study("mine") / "fits.csv")
    means = fits.groupby(["dataset", "classifier"])[["accuracy", "sensitivity"]].mean()
    assert means.xs("NB", level="classifier")["accuracy"].min() > 0.85
    assert means.loc[("own", "Guess"), "sensitivity"] == 1  # of the class that params.yaml names
    assert "## file, label noise 20%" in files["leaderboard.md"].decode()
    assert files["spread.png"].startswith(b"\x89PNG") and len(files) == 6
    assert len(pd.read_csv(paths.timed_fits("mine"))["fit_seconds"].dropna()) == 24
    assert run_stage() == files


def test_a_data_set_that_is_nowhere_is_named(run_stage):
    with pytest.raises(InputError, match="'onw'"):
        run_stage(PARAMS.replace("{own: null", "{onw: null"))
