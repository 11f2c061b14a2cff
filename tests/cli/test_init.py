import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import adanb
from adanb._utils.files import write_text
from adanb.cli import main
from adanb.cli.template import requirement, template
from adanb.io.settings import ReadSettings
from adanb.io.sheet import STORED_COLUMNS
from adanb.project import paths, stage
from adanb.project.params import load_params, read_yaml
from adanb.project.preparing import read_files


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("train.csv").write_text("size,sky,Churn\n" + "1.5,sun,Yes\n2.5,rain,No\n" * 5)
    Path("test.csv").write_text("Churn;sky;size\nNo;fog;3,5\nYes;sun;1,5\n")


def init(*arguments):
    return CliRunner().invoke(main, ["init", *arguments])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--data absent.csv --target Churn", "absent.csv"),
        ("--data train.csv --target Chrun", "closest names are 'Churn'"),
        ("--data train.csv", "both --data and --target"),
        ("--data train.csv --target Churn --positive Maybe", "'No' and 'Yes'"),
        ("--data train.csv --target Churn --test absent.csv", "absent.csv"),
        ("--data train.csv --target Churn --set sepparator=;", "sepparator"),
    ],
)
def test_a_mistake_is_one_line_and_nothing_is_written(options, message):
    done = init("project", *options.split())
    assert done.exit_code == 1
    assert message in done.stderr and done.stderr.count("\n") == 1
    assert not Path("project").exists()


def test_a_folder_in_use_is_left_alone():
    assert "not an empty folder" in init(".").stderr
    assert sorted(path.name for path in Path().iterdir()) == ["test.csv", "train.csv"]


def test_a_test_file_is_tracked_and_read_with_the_training_files_types():
    init("project", "--data", "train.csv", "--test", "test.csv", "--target", "churn")
    entry = load_params(Path("project/params.yaml")).datasets["train"]
    files = (Path("project", entry.path, name) for name in (entry.train, entry.test))
    _, table = read_files(*files, entry.target, ReadSettings())
    test = table.take(table.rows.in_test_file)
    assert test.features.to_dict("list") == {"size": [3.5, 1.5], "sky": ["fog", "sun"]}
    assert test.features.sky.dtype == "category"
    assert test.rows.label.tolist() == ["No", "Yes"]
    in_git = subprocess.check_output(["git", "ls-files", "input"], cwd="project", text=True)
    assert in_git.split() == ["input/.gitignore", "input/train.dvc"]


def test_the_pinned_version_stands_in_for_the_package(monkeypatch):
    init("project")
    monkeypatch.chdir("project")
    params = load_params(tracked=True)
    assert params.studies["noise"].datasets.keys() == params.datasets.keys()
    assert params.experiments == load_params(template() / paths.PARAMS).experiments
    assert "src/adanb" not in Path("dvc.yaml").read_text()
    assert paths.PINNED_VERSION.read_text().strip() == adanb.__version__
    paths.PINNED_VERSION.write_text("0.0.1\n")
    with pytest.raises(SystemExit, match=r"adanb 0.0.1 made this project.*`adanb upgrade`"):
        stage.run(print)


def test_a_users_table_gets_one_experiment_and_files_to_share_it(monkeypatch):
    types = "types={0: number, sky: category}"
    init("project", "--data", "train.csv", "--target", "Churn", "--set", types)
    monkeypatch.chdir("project")
    params = load_params(tracked=True)
    assert list(params.experiments) == ["tuned"]
    assert params.datasets["train"].types == {"0": "number", "sky": "category"}
    assert read_yaml(paths.PIPELINE)["metrics"] == ["metrics/tuned/train/nb_ada.json"]
    in_git = subprocess.check_output(["git", "ls-files"], text=True).split()
    assert {"README.md", "requirements.txt", ".github/workflows/comment.yml"} < set(in_git)
    assert "--editable" not in Path(".github/workflows/results.yml").read_text()
    assert paths.checks("train").read_text() == ",".join(STORED_COLUMNS) + "\n"
    outputs = ["predictions.csv", "suspects.csv", "review-train.xlsx"]
    assert subprocess.check_output(["git", "check-ignore", *outputs], text=True).split() == outputs


def test_it_says_to_activate_the_environment_only_if_python_is_another(monkeypatch):
    scripts = Path(sys.executable).parent
    monkeypatch.setenv("PATH", str(scripts), prepend=os.pathsep)
    assert init("a b").stdout.endswith("To run it:\n  cd 'a b'\n  dvc repro\n")
    monkeypatch.setenv("PATH", str(Path(shutil.which("git")).parent))
    monkeypatch.setattr(sys, "executable", str(Path("env/python").absolute()))
    write_text("env/activate", "")
    assert "env/activate" in init("c").stdout.splitlines()[-3]


@pytest.mark.parametrize(
    ("origin", "line"),
    [
        (
            {"url": "https://a.test", "vcs_info": {"vcs": "git", "commit_id": "1f"}},
            " @ git+{}@1f",
        ),
        ({"url": "https://a.test/adanb.whl", "archive_info": {}}, " @ {}"),
        ({}, f"=={adanb.__version__}"),
    ],
)
def test_the_requirement_is_the_installs_origin(origin, line, monkeypatch, tmp_path):
    installed = SimpleNamespace(read_text=lambda _: json.dumps(origin) if origin else None)
    monkeypatch.setattr("adanb.cli.template.template", lambda: tmp_path)
    monkeypatch.setattr("importlib.metadata.distribution", lambda _: installed)
    assert requirement() == "adanb" + line.format(origin.get("url"))


def test_help_imports_no_heavy_library():
    script = "import sys, adanb.cli; print(*{'numpy', 'pydantic', 'dvc'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
