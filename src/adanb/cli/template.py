"""The files that `adanb init` writes and `adanb upgrade` renews."""

import json
import sys
import textwrap
from importlib import metadata
from io import StringIO
from pathlib import Path
from string import Template
from typing import Any

from ruamel.yaml import YAML

import adanb
from adanb._utils.files import SOURCE_FILES
from adanb.project import paths
from adanb.project.params import read_yaml

REQUIREMENTS = Path("requirements.txt")
_TEXTS = Path(__file__).with_name("texts")
_IGNORED = [
    *("/.venv/", "/data/", "/dvc_plots/", "/report/", "__pycache__/", ".DS_Store", "Thumbs.db"),
    "# The commands' outputs hold rows of your tables.",
    *("predictions.csv", "suspects.csv", "/review*.csv", "/review*.xlsx", "/cleaned.csv"),
    "/*.adanb",  # a model holds the rows' words and categories
]


def template() -> Path:
    """Return the folder with `dvc.yaml` and the scripts: in the wheel, or else the checkout."""
    package = Path(adanb.__file__).parent
    return package / "template" if (package / "template").is_dir() else package.parents[1]


def pipeline_files(metrics: list[Any], own_stages: dict[str, Any]) -> dict[Path, str]:
    """Return the files that work only with this version of adanb."""
    pipeline = _yaml().load(template() / paths.PIPELINE)
    for stage in pipeline["stages"].values():
        # The package is installed rather than in src/, so its version stands in for its files.
        deps = stage.get("do", stage)["deps"]
        for dep in [dep for dep in deps if Path(dep).is_relative_to("src/adanb")]:
            deps.remove(dep)
        deps.append(paths.PINNED_VERSION.as_posix())
    pipeline["stages"].update(own_stages)
    pipeline["metrics"][0], *others = metrics
    pipeline["metrics"].extend(others)
    return _copies(f"src/{SOURCE_FILES}") | {
        paths.PIPELINE: as_yaml(pipeline),
        paths.PINNED_VERSION: f"{adanb.__version__}\n",
    }


def line_files() -> dict[Path, str]:
    """Return the files whose lines a project needs, among any of its own."""
    return _copies(".dvcignore", ".gitattributes", ".dvc/.gitignore") | {
        Path(".gitignore"): "\n".join([*_IGNORED, ""]),
        REQUIREMENTS: f"{requirement()}\n",
    }


def starting_files(name: str) -> dict[Path, str]:
    """Return the files that are the user's to change once written."""
    files = _copies(".dvc/config", ".github/workflows/comment.yml", ".github/workflows/results.yml")
    files = {path: text.replace(" --editable .", "") for path, text in files.items()}
    return files | {Path("README.md"): _filled("README.txt", name=name)}


def params_text(datasets: dict[str, Any], paper: bool, compare: bool) -> str:
    """Return a new params.yaml. The `fair` experiment and a study are comments unless `compare`."""
    checkout = read_yaml(template() / paths.PARAMS)
    # Of the checkout's studies, only this one suits any data.
    study = checkout["studies"]["noise"] | {"datasets": dict.fromkeys(datasets)}
    mark = "" if compare else "# "
    return _filled(
        "params.txt",
        datasets=as_yaml({"datasets": datasets}),
        fair=textwrap.indent(as_yaml({"fair": checkout["experiments"]["fair"]}), f"  {mark}"),
        paper=json.dumps(paper),
        studies=textwrap.indent(as_yaml({"studies": {"noise": study}}), mark),
    )


def requirement() -> str:
    """Return the line that makes pip install this adanb from where it came."""
    if (template() / "pyproject.toml").exists():
        return f"adanb @ {template().as_uri()}"
    origin = json.loads(metadata.distribution("adanb").read_text("direct_url.json") or "{}")
    if not origin:
        return f"adanb=={adanb.__version__}"
    url = origin["url"]
    if source := origin.get("vcs_info"):
        url = f"{source['vcs']}+{url}@{source['commit_id']}"
    if folder := origin.get("subdirectory"):
        url += f"#subdirectory={folder}"
    return f"adanb @ {url}"


def editable_yaml(path: Path) -> Any:
    """Read YAML so that `as_yaml` gives it back with its comments and quotes."""
    return _yaml().load(path)


def as_yaml(contents: Any) -> str:
    text = StringIO()
    _yaml().dump(contents, text)
    return text.getvalue()


def _yaml() -> YAML:
    yaml = YAML()
    yaml.width, yaml.preserve_quotes = sys.maxsize, True
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def _copies(*patterns: str) -> dict[Path, str]:
    files = [file for pattern in patterns for file in template().glob(pattern)]
    return {file.relative_to(template()): file.read_text(encoding="utf-8") for file in files}


def _filled(text: str, /, **values: str) -> str:
    form = Template((_TEXTS / text).read_text(encoding="utf-8"))
    return form.substitute({key: value.rstrip("\n") for key, value in values.items()})
