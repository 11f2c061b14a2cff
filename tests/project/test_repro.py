"""`adanb init` and `dvc repro`, run as a user runs them."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import networkx
import numpy as np
import pandas as pd
import pytest
from dvc.repo import Repo
from ruamel.yaml import YAML

import adanb
from adanb.project import paths
from adanb.project.table import Table

ROOT = Path(__file__).parents[2]
FILE, DATASET = "Q1 $(sales) ${x}'s *.csv", "q1_sales_x_s"
TARGET = "paid? ${y}; `ls`"
DECISION = {"threshold": {"recall": 0.95}, "class_weight": "balanced"}
POSITIVE, NEGATIVE = r"$\bad{ $", "=a|b"


@pytest.fixture(scope="module", autouse=True)
def machine_with_no_git_identity(tmp_path_factory):
    folder = tmp_path_factory.mktemp("machine")
    (folder / "gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("GIT_")]:
            patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", str(folder / "gitconfig"))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        patch.setenv("ADANB_MIRROR", str(folder))
        patch.setenv("DVC_SITE_CACHE_DIR", str(folder / "dvc"))
        yield


def call(folder, *command, fails=False):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done.stderr if fails else done.stdout


def repro(project):
    """Return the stages that ran."""
    return set(re.findall(r"Running stage '(.*)'", call(project, "dvc", "repro")))


def edit_params(project, change):
    params = YAML().load(project / "params.yaml")
    change(params)
    YAML().dump(params, project / "params.yaml")


def commit(project):
    call(project, "git", "add", ".")
    call(project, "git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m.")


def results(project):
    files = [project / "dvc.lock", project / "results.md"]
    files += [*project.glob("metrics/**/*.json"), *project.glob("plots/**/*.png")]
    return {file.relative_to(project): file.read_bytes() for file in files}


def write_table(path, rows=200):
    rng = np.random.default_rng(0)
    x, colour = rng.normal(size=rows).round(3), rng.choice(["red", "blue"], rows)
    labels = np.where(x + (colour == "red") > 1, POSITIVE, NEGATIVE)
    frame = {"$x$": x, "colour": colour, "home": np.arange(rows) // 2, TARGET: labels}
    pd.DataFrame(frame).to_csv(path, index=False)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A committed run of all three experiments, with groups and label noise."""
    folder = tmp_path_factory.mktemp("user")
    write_table(folder / FILE)
    options = "--data", FILE, "--target", TARGET, "--set", "group=home", "--paper"
    call(folder, "adanb", "init", "my project", *options)
    project = folder / "my project"
    edit_params(project, lambda params: params["noise"].update(rate=0.1))
    edit_params(project, lambda params: params["datasets"][DATASET].update(DECISION))
    repro(project)
    commit(project)
    return project


@pytest.fixture
def project(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def metrics(project, experiment, classifier):
    return json.loads((project / paths.metrics(experiment, DATASET, classifier)).read_text())


def test_a_second_run_does_nothing(finished):
    assert repro(finished) == set()
    assert call(finished, "git", "status", "--short") == ""


def test_metrics_count_the_rows_that_were_scored(finished):
    judge = metrics(finished, "fair", "nb")
    assert judge == metrics(finished, "paper", "nb")
    assert judge["error_rate"] == pytest.approx(1 - judge["accuracy"])
    assert metrics(finished, "paper", "nb_ada")["rows"] == round(60 * judge["accuracy"]) < 60
    tuned = metrics(finished, "tuned", "nb_ada")
    assert tuned["rows"] == 60 and tuned["auc"] > 0.9
    shown = json.loads(call(finished, "dvc", "metrics", "show", "--json"))[""]["data"]
    assert [list(file) for file in shown.values()] == [["data"]] * 12


@pytest.mark.parametrize(("name", "kind"), [("nb_ada", "NBAda"), ("ada_nb", "AdaNB")])
def test_the_stages_give_the_model_that_fit_gives(finished, name, kind):
    train, test = (Table.load(finished / at(DATASET)) for at in (paths.train_rows, paths.test_rows))
    direct = getattr(adanb, f"{kind}Classifier")(random_state=0, **DECISION)
    direct.fit(train.features, train.rows.label, groups=train.rows.group)
    staged = adanb.load(finished / paths.model("tuned", DATASET, name))
    assert staged.threshold_ == direct.threshold_ is not None
    assert np.array_equal(staged.predict_proba(test.features), direct.predict_proba(test.features))


def test_suspects_and_the_filters_score_agree_with_the_file(finished):
    typed = pd.read_csv(finished / paths.INPUT / f"{DATASET}.csv")[TARGET]
    train, test = (Table.load(finished / at(DATASET)) for at in (paths.train_rows, paths.test_rows))
    assert test.rows.label.tolist() == typed[test.rows.number - 2].tolist()
    flipped = set(train.rows.number[train.rows.label != typed[train.rows.number - 2].to_numpy()])
    suspects = set(pd.read_csv(finished / paths.suspects("fair", DATASET, "nb_ada")).row)
    f1 = 2 * len(flipped & suspects) / (len(flipped) + len(suspects))
    assert f1 > 0.3
    assert re.search(
        rf"NB\+ADA +\| AdaBoost .* {f1:.1%} \|\n", (finished / paths.RESULTS).read_text()
    )


def test_one_edit_is_one_row_of_the_diff_and_reruns_only_its_dependants(project):
    edit_params(project, lambda p: p["experiments"]["fair"]["nb"].update(var_smoothing=5.0))
    trained = {f"{stage}@{DATASET}-fair" for stage in ("train_nb", "filter_noise", "train_hybrid")}
    assert repro(project) == {"download", *trained, "evaluate", "plot"}
    diff = json.loads(call(project, "dvc", "params", "diff", "--json"))
    assert list(diff["params.yaml"]) == ["experiments.fair.nb.var_smoothing"]
    assert f"fair/{DATASET}/ada_nb.json" in call(project, "dvc", "metrics", "diff")
    assert "plots/fair/figure7.png" in call(project, "git", "status", "--short")


def test_an_exported_model_predicts_anywhere(project, tmp_path):
    for _ in range(2):
        assert "all 200 rows" in call(project, "adanb", "export", "-o", tmp_path / "m.adanb")
    assert "--force" in call(project, "adanb", "export", "-o", "params.yaml", fails=True)
    write_table(tmp_path / "new.csv", rows=50)
    call(tmp_path, "adanb", "predict", "new.csv", "--model", "m.adanb")
    model, written = adanb.load(tmp_path / "m.adanb"), pd.read_csv(tmp_path / "predictions.csv")
    is_flagged = written[f"probability_{POSITIVE}"] >= model.threshold_
    assert (written["prediction"] == POSITIVE).equals(is_flagged) and 0 < is_flagged.mean() < 1
    raw = pd.read_csv(tmp_path / "new.csv")
    assert (model.predict(raw) == POSITIVE).tolist() == is_flagged.tolist()


def test_checked_labels_rerun_the_filter_and_reach_the_exported_model(project):
    call(project, "adanb", "review", "--output", "review.csv", "--top", "40")
    sheet = pd.read_csv(project / "review.csv", dtype=str, keep_default_na=False)
    sheet.assign(checked=POSITIVE).to_csv(project / "review.csv", index=False)
    call(project, "adanb", "review", "--output", "review.csv", "--top", "40")
    assert call(project, "git", "status", "--short") == f" M checks/{DATASET}.csv\n"
    assert f"checks/{DATASET}.csv has changed" in call(project, "adanb", "export", fails=True)
    rerun = {stage.split("@")[0] for stage in repro(project)}
    assert rerun == {"filter_noise", "train_hybrid", "evaluate", "plot"}
    call(project, "adanb", "export")
    assert adanb.load(project / "model.adanb").noise_report_.corrected is not None


def test_the_graph_is_one_chain_that_forks_for_the_plain_models(finished):
    with Repo(str(finished)) as repo:
        edges = networkx.transitive_reduction(repo.index.graph).edges
        links = {(a.name.split("@")[0], b.name.split("@")[0]) for b, a in edges if a.cmd}
    chain = "download preprocess split {} filter_noise train_hybrid evaluate plot"
    chains = (chain.format(plain).split() for plain in ("train_adaboost", "train_nb"))
    assert links == {link for stages in chains for link in pairwise(stages)}


@pytest.mark.parametrize(("key", "value"), [("paper", "ture"), ("nosie", 0.1)])
def test_a_mistyped_param_gets_one_line_and_results_stay(project, key, value):
    before = results(project)
    edit_params(project, lambda params: params.update({key: value}))
    error = call(project, "dvc", "repro", fails=True)
    assert re.fullmatch(rf"Error: params.yaml: .*{key}.*\nERROR: .*'download'.*\s*", error)
    assert results(project) == before


def test_a_clone_is_current_and_complete_once_pulled(project, tmp_path):
    call(project, "dvc", "remote", "add", "--default", "store", tmp_path / "store")
    call(project, "dvc", "push")
    commit(project)
    call(tmp_path, "git", "clone", project, "clone")
    assert "up to date" in call(tmp_path / "clone", "adanb", "check")
    call(tmp_path / "clone", "dvc", "pull")
    assert json.loads(call(tmp_path / "clone", "dvc", "status", "--json")) == {}


def test_a_project_of_the_last_version_runs_once_upgraded(tmp_path):
    shutil.unpack_archive(ROOT / "tests/kept/project-0.1.0.zip", tmp_path)
    project = tmp_path / "club"
    call(project, "git", "init")
    commit(project)
    before = json.loads((project / paths.metrics("fair", "members", "nb_ada")).read_text())
    call(project, "adanb", "upgrade")
    assert "train_hybrid@members-tuned" in repro(project)
    after = json.loads((project / paths.metrics("fair", "members", "nb_ada")).read_text())
    assert (after["accuracy"], after["rows"]) == (before["accuracy"], before["rows"])
    assert "up to date" in call(project, "adanb", "check")


def test_a_bad_file_gets_one_line_and_earlier_results_stay(project):
    before = results(project)
    (project / paths.INPUT / f"{DATASET}.csv").write_text("")
    error = call(project, "dvc", "repro", fails=True)
    assert re.search(r"(?m)^Error: .*empty.*\nERROR: failed to reproduce 'preprocess", error)
    assert "Traceback" not in error
    assert results(project) == before
    write_table(project / "new.csv", rows=5)
    assert "run `dvc repro`" in call(project, "adanb", "predict", "new.csv", fails=True)
    call(project, "adanb", "predict", "new.csv", "--model", paths.model("tuned", DATASET, "nb_ada"))
    assert len(pd.read_csv(project / "predictions.csv").prediction) == 5


@pytest.mark.skipif(sys.platform == "win32", reason="it kills a process group")
def test_a_fresh_clone_that_is_killed_midway_ends_with_the_same_bytes(finished, tmp_path):
    call(tmp_path, "git", "clone", finished, "clone")
    clone = tmp_path / "clone"
    shutil.copy(finished / paths.INPUT / f"{DATASET}.csv", clone / paths.INPUT)
    with subprocess.Popen(
        ["dvc", "repro"], cwd=clone, stdout=subprocess.PIPE, start_new_session=True
    ) as first_try:
        # One hybrid's report is then written, and the other's is not.
        while not (clone / paths.noise_report("tuned", DATASET, "ada_nb")).exists():
            with pytest.raises(subprocess.TimeoutExpired):
                first_try.wait(0.005)
        os.killpg(first_try.pid, signal.SIGKILL)
    assert f"train_hybrid@{DATASET}-tuned" in repro(clone)
    assert results(clone) == results(finished)
    assert call(clone, "git", "status", "--short") == ""


def test_an_install_from_a_wheel_or_a_git_url_makes_a_working_project(tmp_path, monkeypatch):
    source = tmp_path / "source"
    ignore = shutil.ignore_patterns("__pycache__", "cache", "tmp")
    for name in "src", ".dvc", ".github":
        shutil.copytree(ROOT / name, source / name, ignore=ignore)
    for file in filter(Path.is_file, ROOT.iterdir()):
        if file.name != ".git":
            shutil.copy(file, source)
    call(source, "git", "init")
    commit(source)
    call(source, sys.executable, "-m", "build", "--no-isolation")
    pip = sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation"
    origins = {"wheel": next(source.glob("dist/*.whl")), "git": f"git+{source.as_uri()}"}
    for name, origin in origins.items():
        call(tmp_path, *pip, "--no-compile", "--target", name, origin)
    call(tmp_path, "git", "diff", "--no-index", "--exit-code", "wheel/adanb", "git/adanb")

    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "wheel"))
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # a new install would compile everything again
    assert "wheel" in call(tmp_path, "python", "-c", "import adanb; print(adanb.__file__)")
    call(tmp_path, "wheel/bin/adanb", "init", "demo")
    demo = tmp_path / "demo"
    assert f"adanb @ {origins['wheel'].as_uri()}" in (demo / "requirements.txt").read_text()
    assert {f.name for f in demo.glob("src/*")} == {f.name for f in ROOT.glob("src/*.py")}

    def shrink(params):
        del params["datasets"]["digits"], params["datasets"]["breast_cancer"]
        del params["experiments"]["tuned"]
        params["experiments"]["fair"]["adaboost"]["n_estimators"] = 2

    edit_params(demo, shrink)
    repro(demo)
    assert [folder.name for folder in demo.glob("metrics/*")] == ["fair"]
    assert json.loads((demo / paths.metrics("fair", "wine", "nb")).read_text())["accuracy"] > 0.9
