import json
import re
import subprocess
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest

from adanb import InputError
from adanb.cli.report import report
from adanb.learning.metrics.significance import jackknife_of_mean

URL = "https://github.example/owner/project"
NB = "metrics/fair/wine/nb.json"


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    return subprocess.check_output(["git", *identity, *arguments], text=True).strip()


def write(files):
    for name, contents in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(contents if isinstance(contents, str) else json.dumps(contents))


def commit(files):
    write(files)
    git("add", ".")
    git("commit", "--quiet", "--allow-empty", "--message", "Change")
    return git("rev-parse", "HEAD")


def text_of(base=None, **options):
    report(base, Path("out/report.md"), **options)
    return re.sub(" +", " ", Path("out/report.md").read_text(encoding="utf-8"))


@pytest.fixture
def first(tmp_path, monkeypatch):
    """A project in a folder of a repository, on a new branch; the commit that it left."""
    (tmp_path / "my project").mkdir()
    monkeypatch.chdir(tmp_path / "my project")
    git("init", "--quiet", "--initial-branch", "main", "..")
    commit({".gitignore": "out/\n"})
    files = {
        "params.yaml": "nb: {alpha: 1.0, floor: 1.0e-9}\npaper: true\n",
        NB: {"accuracy": 0.8, "rows": 54},
        "metrics/fair/wine/adaboost.json": {"accuracy": 0.9, "rows": 54},
        "plots/fair/é (6).png": "old",
        "plots/same.png": "same",
    }
    start = commit(files)
    git("switch", "--quiet", "--create", "idea")
    return start


def test_it_shows_what_changed_and_nothing_else(first):
    commit({"params.yaml": "nb: {alpha: 2.0, floor: 1e-9}  # smoother\nnote: '<b>|@x'\n"})
    write({NB: {"accuracy": 0.825, "rows": 54}, "plots/fair/é (6).png": "new"})
    text = text_of()
    assert first[:7] in text
    assert "| nb.alpha | 1.0 | 2.0 |" in text
    assert "| paper | true | (none) |" in text
    assert r"| note | (none) | \<b\>\|\@x |" in text
    assert "| fair/wine/nb | not tested | 0.8000 → 0.8250 (+0.0250) | 54 |" in text
    assert not re.search("floor|adaboost|same", text)
    images = re.findall(r"!\[\w+\]\(([^\s()]+)\)", text)
    assert [Path("out", unquote(image)).read_text() for image in images] == ["old", "new"]


@pytest.mark.parametrize(
    ("gained", "lost", "verdict"), [(30, 25, "within chance"), (20, 0, "beyond chance: accuracy")]
)
def test_a_change_is_tested_on_the_same_rows(first, gained, lost, verdict):
    def results(right):
        left_out = {NB: {"accuracy": jackknife_of_mean(right).tolist()}}
        return {NB: {"accuracy": right.mean(), "rows": 1000}, "jackknife.json": left_out}

    right = np.arange(1000) >= 200
    base = commit(results(right))
    right[200 - gained : 200 + lost] ^= True  # either way, well inside the accuracy's interval
    write(results(right))
    assert f"| fair/wine/nb | {verdict} | 0.8000 → " in text_of(base)


def test_new_checks_are_counted_and_explain_the_metrics(first):
    header = "row,given,checked,picked,key\n"
    write({"checks/wine.csv": header})
    assert "Checked labels" not in text_of()
    write({"checks/wine.csv": header + '2,a,a,random,k\n3,a,"b, c",suspect,k\n'})
    assert "| wine | 0 → 2 (+2) | 0 → 1 (+1) |" in text_of() and "`checked_accuracy`" in text_of()


def test_error_in_a_base_is_todays_error_rate(first):
    base = commit({NB: {"accuracy": 0.8, "error": 0.2}})
    write({NB: {"accuracy": 0.8, "error_rate": 0.2}})
    assert text_of(base).count("No change.") == 3
    write({NB: {"accuracy": 0.9, "error_rate": 0.1}})
    assert "| 0.2000 → 0.1000 (-0.1000) |\n" in text_of(base)


def test_it_replaces_only_its_own_report_unless_forced(first):
    write({"notes.md": "# Mine"})
    for name, force in ("params.yaml", False), ("params.yaml", True), ("notes.md", False):
        kept = Path(name).read_bytes()
        with pytest.raises(InputError, match="choose another output"):
            report(None, Path(name), force=force)
        assert Path(name).read_bytes() == kept
    report(None, Path("notes.md"), force=True)
    report(None, Path("notes.md"))
    assert "No change." in Path("notes.md").read_text()


def test_later_work_on_main_is_not_counted_against_the_branch(first):
    git("switch", "--quiet", "main")
    commit({NB: {"accuracy": 0.1}})
    git("switch", "--quiet", "idea")
    assert text_of().count("No change.") == 3
    assert "0.1000 → 0.8000" in text_of("main")


@pytest.mark.parametrize("broken", [{}, {"params.yaml": "a: [", NB: "<<<<<<<"}])
def test_a_base_may_lack_everything(first, broken):
    git("switch", "--quiet", "--detach", "main^")
    base = commit(broken)
    git("switch", "--quiet", "idea")
    text = text_of(base)
    assert "The base has no readable params.yaml." in text
    assert "| fair/wine/adaboost (new) | | 0.9000 | 54 |" in text
    assert text.count("| (none) | ![after]") == 2


def test_removed_results_are_named(first):
    git("rm", "--quiet", NB, "plots/same.png")
    text = text_of()
    assert "| fair/wine/nb (removed) | | 0.8000 | 54 |" in text
    assert "#### same (removed)" in text


def test_a_comment_links_figures_at_commits_that_outlive_the_trial_merge(first):
    changed = commit({"plots/fair/é (6).png": "new"})
    git("switch", "--quiet", "main")
    commit({"other.txt": "later"})
    git("merge", "--quiet", "--no-edit", "idea")
    place = "my%20project/plots/fair/%C3%A9%20%286%29.png?raw=true"
    row = f"| ![before]({URL}/blob/{first}/{place}) | ![after]({URL}/blob/{changed}/{place}) |"
    assert row in text_of("HEAD^", repository_url=URL)
    write({"plots/same.png": "edited"})
    with pytest.raises(InputError, match="until it is committed"):
        text_of(repository_url=URL)


def test_a_comment_is_cut_to_githubs_limit(first):
    write({NB: {"accuracy": 0.5}, "params.yaml": {f"key{n}": "x" * 500 for n in range(200)}})
    assert "0.5000" in text_of()
    assert "does not fit" in text_of(repository_url=URL)
    assert len(Path("out/report.md").read_text(encoding="utf-8")) < 65_536


@pytest.mark.parametrize(
    ("base", "files", "message"),
    [
        ("mian", {}, "no commit 'mian'"),
        ("--all", {}, "no commit"),
        ("main", {NB: "{"}, "nb.json cannot be read"),
        ("main", {"params.yaml": "a: ["}, "params.yaml cannot be read"),
    ],
)
def test_a_mistake_is_named_and_the_earlier_report_stays(first, base, files, message):
    write({"out/report.md": "## Results compared with earlier", **files})
    with pytest.raises(InputError, match=message):
        text_of(base)
    assert Path("out/report.md").read_text().endswith("earlier")


def test_it_needs_a_project_and_a_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="go to a project"):
        text_of()
    write({"params.yaml": "a: 1"})
    with pytest.raises(InputError, match="git says"):
        text_of()
