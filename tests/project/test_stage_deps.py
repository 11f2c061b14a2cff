"""Each stage's `deps` against what its script imports."""

import ast
from pathlib import Path

import pytest
from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
STAGES = {
    name: stage.get("do", stage)
    for name, stage in YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"].items()
}
# What changes no result: plumbing, checks of the params, and the lossless model file.
NEUTRAL = [
    *("__init__.py", "_utils/*", "learning/core/parameters.py", "io/settings.py", "io/sources.py"),
    *("io/model_file.py", "io/stored_*.py"),
]
TRAINING = ["train_adaboost", "train_nb", "filter_noise", "train_hybrid"]


def imports(node):
    """Yield the dotted names that `node` may import at run time."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


def code_of(file, found):
    """Add `file` and what it imports of the package to `found`. A lone docstring is no code."""
    tree = ast.parse(file.read_bytes())
    if file not in found and len(tree.body) > 1:
        found.add(file)
        for name in imports(tree):
            place = ROOT / "src"
            for part in name.split("."):
                place /= part
                for module in place.with_suffix(".py"), place / "__init__.py":
                    if name.startswith("adanb") and module.is_file():
                        code_of(module, found)
    return found


@pytest.mark.parametrize("name", STAGES)
def test_deps_cover_what_the_script_imports_and_no_more(name):
    deps = {ROOT / dep for dep in STAGES[name]["deps"] if dep.startswith("src/")}
    code = code_of(ROOT / STAGES[name]["cmd"].split()[1], set())
    uncovered = [file for file in code if not deps & {file, *file.parents}]
    assert [file for file in uncovered if not any(file.match(f"adanb/{n}") for n in NEUTRAL)] == []
    assert [dep for dep in deps if not any(file.is_relative_to(dep) for file in code)] == []


@pytest.mark.parametrize("name", ["preprocess", "split", *TRAINING])
def test_trees_studies_commands_and_reports_retrain_nothing(name):
    for unrelated in "tree", "studies", "cli", "reporting":
        path = Path("src/adanb", unrelated)
        for dep in map(Path, STAGES[name]["deps"]):
            assert not dep.is_relative_to(path) and not path.is_relative_to(dep)


@pytest.mark.parametrize("name", STAGES)
def test_a_script_imports_only_run_before_its_version_is_checked(name):
    tree = ast.parse((ROOT / STAGES[name]["cmd"].split()[1]).read_bytes())
    early = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    assert list(map(ast.unparse, early)) == ["from adanb.project.stage import run"]
