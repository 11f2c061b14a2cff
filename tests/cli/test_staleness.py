import shutil
import subprocess
from pathlib import Path

import pytest
from dvc.repo import Repo

from adanb import InputError
from adanb.cli.staleness import require_current, stale_results
from adanb.cli.template import template

# The real pipeline in small: a tracked table, a loop, a folder of outcomes, and a study.
PROJECT = {
    ".gitignore": "/data/\n",
    ".dvcignore": (template() / ".dvcignore").read_text(),
    ".gitattributes": (template() / ".gitattributes").read_text(),
    "params.yaml": "models: {a: 1, b: 2}\nunused: 0\n",
    "input/table.csv": "x\n",
    "input/windows.csv": "kept in git\r\n",
    "src/package/module.py": "",
    "dvc.yaml": """
stages:
  prepare:
    cmd: mkdir -p data && cat input/table.csv input/windows.csv > data/prepared
    deps: [input/table.csv, input/windows.csv]
    outs: [data/prepared]
  train:
    foreach: ${models}
    do:
      cmd: mkdir -p data/outcomes && (echo ${item}; cat data/prepared) > data/outcomes/${key}
      params: ["models.${key}"]
      deps: [data/prepared, src/package]
      outs: ["data/outcomes/${key}"]
  evaluate:
    cmd: cp -r data/outcomes metrics
    deps: [data/outcomes]
    outs:
      - metrics: {cache: false}
  study:
    cmd: ls input > study.txt
    deps: [input]
    outs:
      - study.txt: {cache: false}
""",
}
MODEL = Path("data/outcomes/a")


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def reproduce(folder, *targets):
    with pytest.MonkeyPatch.context() as patch, Repo(str(folder)) as repo:
        patch.chdir(folder)
        repo.reproduce(list(targets) or None)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    for name, text in PROJECT.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    git(folder, "init")
    with pytest.MonkeyPatch.context() as patch, Repo.init(str(folder)) as repo:
        patch.chdir(folder)
        repo.add("input/table.csv")
    reproduce(folder)
    git(folder, "add", ".")
    git(folder, "commit", "--message", "Run")
    return folder


@pytest.fixture
def clone(project, tmp_path, monkeypatch):
    git(tmp_path, "clone", project, ".")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def copy(project, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(project, tmp_path / "copy"))
    return Path.cwd()


def test_a_fresh_clone_without_data_is_current(clone):
    (clone / "src/package/__pycache__").mkdir()
    (clone / "src/package/__pycache__/module.pyc").write_text("compiled")
    (clone / "metrics/.DS_Store").write_text("Finder's")
    edit(clone / "params.yaml", "unused: 0", "unused: 1  # no stage reads it")
    assert stale_results() == []
    assert not (clone / "data").exists()
    assert not (clone / "input/table.csv").exists()


@pytest.mark.parametrize(
    ("name", "old", "new", "reason"),
    [
        ("params.yaml", "a: 1", "a: 3", "params.yaml: models.a has changed (train@a)"),
        ("params.yaml", "b: 2", "b: 2, c: 3", "A stage has not been run (train@c)"),
        ("src/package/module.py", "", "#", "src/package has changed (train@a, train@b)"),
        ("dvc.yaml", "cp -r", "cp -R", "A stage in dvc.yaml has changed (evaluate)"),
        ("dvc.yaml", "[data/outcomes]", "[data/outcomes, src]", "dvc.yaml has changed (evaluate)"),
        ("input/table.csv.dvc", "md5: ", "md5: f", "input/table.csv has changed (prepare)"),
        ("input/windows.csv", "kept", "held", "input has changed (study)"),
        ("metrics/a", "1", "9", "metrics is not what the last run wrote (evaluate)"),
    ],
)
def test_an_edit_is_named(clone, name, old, new, reason):
    edit(clone / name, old, new)
    assert any(line.endswith(reason) for line in stale_results())


def test_deleted_code_is_a_change(clone):
    shutil.rmtree(clone / "src/package")
    assert stale_results() == ["src/package has changed (train@a, train@b)"]


def test_a_run_that_stopped_midway_is_stale_until_it_is_finished(copy):
    edit(copy / "input/table.csv", "x", "y")
    assert stale_results()[0] == "input/table.csv has changed (prepare)"
    for done, waiting in (["study", "prepare"], "train@a, train@b"), (["train"], "evaluate"):
        reproduce(copy, *done)
        assert stale_results() == [f"A stage has not been run since its input changed ({waiting})"]
    reproduce(copy)
    assert stale_results() == []


def test_a_model_is_stale_only_by_what_it_was_made_from(copy):
    edit(copy / "params.yaml", "b: 2", "b: 3")
    edit(copy / "src/package/module.py", "", "#")
    require_current(MODEL)
    edit(copy / "params.yaml", "a: 1", "a: 3")
    with pytest.raises(InputError, match=r"models\.a has changed.*`dvc repro`"):
        require_current(MODEL)


def test_a_model_is_stale_from_an_edit_of_the_table_until_it_is_retrained(copy):
    edit(copy / "input/table.csv", "x", "y")
    for reason, stage in ("input/table.csv has changed", "prepare"), ("not been run", "train@a"):
        with pytest.raises(InputError, match=f"{reason}.*`dvc repro`"):
            require_current(MODEL)
        reproduce(copy, stage)
    require_current(MODEL)


def test_a_model_of_another_branch_needs_a_checkout(copy):
    git(copy, "switch", "--create", "other")
    edit(copy / "input/table.csv", "x", "y")
    reproduce(copy)
    git(copy, "commit", "--all", "--message", "Other")
    git(copy, "switch", "-")
    with pytest.raises(InputError, match="`dvc checkout`"):
        require_current(MODEL)
    with Repo() as repo:
        repo.checkout()
    require_current(MODEL)


def test_a_clone_has_no_model(clone):
    with pytest.raises(InputError, match="`dvc pull`"):
        require_current(MODEL)


def test_a_missing_or_broken_file_gets_one_line(clone, monkeypatch):
    (clone / "dvc.lock").write_text("<<<<<<< HEAD\n[")
    with pytest.raises(InputError, match=r"DVC cannot read.*dvc\.lock"):
        stale_results()
    (clone / "dvc.lock").unlink()
    assert stale_results() == ["There is no dvc.lock: the pipeline has not been run."]
    monkeypatch.chdir("src")
    with pytest.raises(InputError, match="go to a project"):
        stale_results()
