import os
import subprocess
import sys
from pathlib import Path

import pytest

import adanb
from adanb import InputError
from adanb.cli.export import export
from adanb.cli.predict import predict
from adanb.cli.review import review
from adanb.cli.staleness import stale_results
from adanb.cli.upgrade import upgrade
from adanb.project import paths
from adanb.project.params import load_params, read_yaml

pytestmark = pytest.mark.usefixtures("old_project")


def contents():
    files = [file for file in Path().rglob("*") if file.is_file() and ".git" not in file.parts]
    return {file: file.read_bytes() for file in files}


def edit(name, old, new):
    assert old in Path(name).read_text()
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.mark.parametrize("stage", ["configure", "preprocess", "filter_noise"])
def test_an_old_stage_stops_with_one_line(stage):
    environment = os.environ | {"DVC_STAGE": stage}
    command = [sys.executable, f"src/{stage}.py"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("run `adanb upgrade`.\n") and done.stderr.count("\n") == 1


def test_predictions_are_those_of_the_old_version_before_and_after():
    for step in lambda: None, upgrade:
        step()
        predict(Path("../new.csv"), Path("out.csv"))
        assert Path("out.csv").read_bytes() == Path("../predictions.csv").read_bytes()


def test_commands_that_read_the_stages_files_wait_for_the_upgrade_and_a_run():
    commands = [review, lambda: export(Path("model.adanb"))]
    for command in *commands, stale_results:
        with pytest.raises(SystemExit, match="run `adanb upgrade`"):
            command()
    upgrade()
    for command in commands:
        with pytest.raises(InputError, match="run `dvc repro`"):
            command()


def test_settings_data_and_models_stay_and_a_second_upgrade_changes_nothing():
    before = contents()
    upgrade()
    after = contents()
    kept = ("params.yaml", "input", "data/models", "metrics", "results.md")
    assert all(after[f] == before[f] for f in before if any(map(f.is_relative_to, kept)))
    assert paths.PINNED_VERSION.read_text() == f"{adanb.__version__}\n"
    assert not Path("src/configure.py").exists()
    assert "configure" not in read_yaml(paths.PIPELINE)["stages"]
    upgrade()
    assert contents() == after


def test_params_gain_what_dvc_tracks_and_keep_their_comments():
    edit("params.yaml", "    seed: 0\n", "")
    edit("params.yaml", "  tuned:\n", "  bare:\n  tuned:\n")
    edit("params.yaml", " zip: category\n", " zip: category\n      4: number  # the spending\n")
    comments = [line.partition("#")[2] for line in paths.PARAMS.read_text().splitlines()]
    before = load_params()
    upgrade()
    after = load_params(tracked=True)
    assert after.experiments["tuned"].adaboost == before.experiments["tuned"].adaboost
    assert after.datasets["members"].types == {"zip": "category", "4": "number"}
    assert all(comment in paths.PARAMS.read_text() for comment in comments)


@pytest.mark.parametrize("name", ["dvc.yaml", "src/split.py", "src/configure.py"])
def test_an_edit_that_git_does_not_hold_stops_it(name):
    Path(name).write_text(Path(name).read_text() + "# mine\n")
    before = contents()
    with pytest.raises(InputError, match=f"replaces {name}, which git does not hold"):
        upgrade()
    assert contents() == before


def test_the_users_own_stages_and_files_stay():
    edit("dvc.yaml", "stages:\n", "stages:\n  mine: {cmd: echo}\n")
    identity = "-c", "user.name=test", "-c", "user.email=test@localhost"
    subprocess.run(["git", *identity, "commit", "-qam."], check=True)
    edit(".gitignore", "/data/\n", "/data/\n/secrets/\n")
    Path("README.md").write_text("Mine")
    Path("requirements.txt").write_text("adanb==0.1.0\nrich\n")
    upgrade()
    assert read_yaml(paths.PIPELINE)["stages"]["mine"] == {"cmd": "echo"}
    assert {"/secrets/", "predictions.csv"} < set(Path(".gitignore").read_text().splitlines())
    assert Path("README.md").read_text() == "Mine"
    theirs, ours = Path("requirements.txt").read_text().splitlines()
    assert theirs == "rich" and ours.startswith("adanb") and "0.1.0" not in ours
