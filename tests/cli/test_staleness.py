import shutil
import subprocess
import sys

import pytest
from dvc.repo import Repo

from adanb import InputError
from adanb.cli.staleness import stale_results

# The real pipeline in small: settings files, a tracked table, a loop, and a folder of outcomes.
PROJECT = {
    ".gitignore": "/data/\n",
    ".dvcignore": "__pycache__/\n",
    "params.yaml": "models: {a: 1, b: 2}\nunused: 0\n",
    "input/table.csv": "x\n",
    "adanb-version.txt": "1\n",
    "src/package/module.py": "",
    "src/configure.py": """
import os, re
os.stat("input/table.csv")
if os.path.exists("adanb-version.txt"):
    open("adanb-version.txt")
for name, value in re.findall(r"\\b([a-c]): (\\d)", open("params.yaml").read()):
    os.makedirs(f"data/settings/{name}")
    open(f"data/settings/{name}/nb.json", "w").write(value)
""",
    "dvc.yaml": f"""
stages:
  configure:
    cmd: '"{sys.executable}" -S src/configure.py'
    params: [models]
    deps: [src/configure.py, adanb-version.txt]
    outs: [data/settings]
  train:
    foreach: ${{models}}
    do:
      cmd: mkdir -p data/outcomes && cp data/settings/${{key}}/nb.json data/outcomes/${{key}}
      deps: ["data/settings/${{key}}", input/table.csv, src/package]
      outs: ["data/outcomes/${{key}}"]
  evaluate:
    cmd: cp -r data/outcomes metrics
    deps: [data/outcomes]
    metrics:
      - metrics: {{cache: false}}
""",
}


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
        (folder / name).write_text(text)
    git(folder, "init")
    with pytest.MonkeyPatch.context() as patch, Repo.init(str(folder)) as repo:
        patch.chdir(folder)
        repo.add("input/table.csv")
    reproduce(folder)
    git(folder, "add", ".")
    git(folder, "commit", "--message", "Run")
    return folder


@pytest.fixture
def clone(project, tmp_path):
    git(tmp_path, "clone", project, ".")
    return tmp_path


def test_a_fresh_clone_without_data_is_current(clone):
    (clone / "src/package/__pycache__").mkdir()
    (clone / "src/package/__pycache__/module.pyc").write_text("compiled")
    edit(clone / "params.yaml", "unused: 0", "unused: 1  # no stage reads it")
    assert stale_results(clone) == []
    assert not (clone / "data").exists()
    assert not (clone / "input/table.csv").exists()


@pytest.mark.parametrize(
    ("name", "old", "new", "reason"),
    [
        ("params.yaml", "a: 1", "a: 3", "params.yaml: models has changed (configure)"),
        ("params.yaml", "b: 2", "b: 2, c: 3", "A stage has not been run (train@c)"),
        ("src/package/module.py", "", "#", "src/package has changed (train@a, train@b)"),
        ("dvc.yaml", "cp -r", "cp -R", "A command in dvc.yaml has changed (evaluate)"),
        ("dvc.yaml", "[data/outcomes]", "[data/outcomes, src]", "src has changed (evaluate)"),
        ("input/table.csv.dvc", "md5: ", "md5: f", "its input changed (train@a, train@b)"),
        ("metrics/a", "1", "9", "metrics is not what the last run wrote (evaluate)"),
    ],
)
def test_an_edit_is_named(clone, name, old, new, reason):
    edit(clone / name, old, new)
    assert any(line.endswith(reason) for line in stale_results(clone))


def test_deleted_code_is_a_change(clone):
    shutil.rmtree(clone / "src/package")
    assert stale_results(clone) == ["src/package has changed (train@a, train@b)"]


def test_a_run_that_stopped_midway_is_stale_until_it_is_finished(project, tmp_path):
    copy = shutil.copytree(project, tmp_path / "copy")
    edit(copy / "params.yaml", "a: 1", "a: 3")
    for done, waiting in ("configure", "train@a"), ("train@a", "evaluate"):
        reproduce(copy, done)
        assert stale_results(copy) == [
            f"A stage has not been run since its input changed ({waiting})"
        ]
    reproduce(copy)
    assert stale_results(copy) == []


def test_a_missing_or_broken_file_gets_one_line(clone):
    edit(clone / "src/configure.py", "import os, re", "raise SystemExit('Error: bad key')")
    with pytest.raises(InputError, match="The configure stage fails: bad key"):
        stale_results(clone)
    (clone / "dvc.lock").write_text("<<<<<<< HEAD\n[")
    with pytest.raises(InputError, match=r"DVC cannot read.*dvc\.lock"):
        stale_results(clone)
    (clone / "dvc.lock").unlink()
    assert stale_results(clone) == ["There is no dvc.lock: the pipeline has not been run."]
    with pytest.raises(InputError, match="go to a project"):
        stale_results(clone / "src")
