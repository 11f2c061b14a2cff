"""`adanb report`: what a branch changes in the params, metrics and figures, as Markdown."""

import csv
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ruamel.yaml import YAML, YAMLError

from adanb._utils.errors import InputError
from adanb._utils.files import first_line, guard_output, replacing, write_text
from adanb.cli import revisions
from adanb.learning.metrics.significance import jackknife_test
from adanb.project import paths
from adanb.reporting.markdown import escape, table
from adanb.reporting.results import SIGNIFICANCE

Files = dict[Path, bytes]
Values = dict[str, Any]  # by dotted key
Linker = Callable[[str, Path, bytes], str]  # "before" or "after", a figure and its bytes: a URL

_RESULTS = [paths.PARAMS, paths.JACKKNIFE, paths.METRICS, paths.PLOTS, paths.CHECKS]
_TITLE = "## Results compared with"
_CHANCE_NOTE = (
    f"Beyond chance means p < {SIGNIFICANCE} for that measure, by a paired jackknife over the test "
    "rows. It allows for the draw of test rows, but not for other seeds or for many tries."
)
_CHECKS_NOTE = (
    "A model that learns from checks agrees less with wrong test labels, so its metrics may fall "
    "as it improves. Only `checked_accuracy` is measured against checked labels."
)
_ABSENT = "(none)"
_LONGEST_COMMENT = 65_000  # GitHub refuses more than 65,536 characters


def report(
    base: str | None, output: Path, repository_url: str | None = None, force: bool = False
) -> None:
    """Compare the files in the project's folder with those at the commit `base`.

    With no `base`, that is where the branch left the main one. Figures are copied beside `output`
    or, given the repository's address on GitHub, linked there to show in a comment.
    """
    if not paths.PARAMS.exists():
        raise InputError(f"There is no {paths.PARAMS}: go to a project, or run `adanb init`.")
    found = [paths.PARAMS, *paths.METRICS.rglob("*.json"), *paths.PLOTS.rglob("*.png")]
    found += [*[paths.JACKKNIFE] * paths.JACKKNIFE.exists(), *paths.CHECKS.glob("*.csv")]
    guard_output(
        output, lambda path: first_line(path).startswith(_TITLE), force=force, inputs=found
    )
    commit = revisions.resolve(base) if base else revisions.branch_point()
    before = revisions.files_at(commit, _RESULTS)
    after = {path: path.read_bytes() for path in found}
    link = _on_github(repository_url, commit) if repository_url else _beside(output)
    sections = {
        f"{_TITLE} {commit[:7]}": "",
        "### Params": _params(before, after),
        **({"### Checked labels": checks} if (checks := _checks(before, after)) else {}),
        "### Metrics": _metrics(before, after),
        "### Figures": _figures(before, after, link),
    }
    text = "\n\n".join(part for section in sections.items() for part in section if part) + "\n"
    if repository_url and len(text) > _LONGEST_COMMENT:
        text = text[:_LONGEST_COMMENT].rpartition("\n")[0]
        text += "\n\nThe rest does not fit in a comment: run `adanb report` to see it.\n"
    write_text(output, text)
    print(f"Wrote {output}")


def _params(before: Files, after: Files) -> str:
    old, new = _values(paths.PARAMS, before, after)
    if not old:
        return f"The base has no readable {paths.PARAMS}."
    rows = [
        [key, old.get(key, _ABSENT), new.get(key, _ABSENT)]
        for key in new | old
        if old.get(key, _ABSENT) != new.get(key, _ABSENT)
    ]
    return table(["Setting", "Before", "After"], map(_as_typed, rows), 3) if rows else "No change."


def _as_typed(row: list[Any]) -> list[str]:
    """Spell `true`, `null` and lists as YAML does."""
    return [
        v if isinstance(v, str) else json.dumps(v, ensure_ascii=False, default=str) for v in row
    ]


def _checks(before: Files, after: Files) -> str:
    def count(contents: bytes) -> Values:
        lines = list(csv.DictReader(contents.decode("utf-8-sig", "replace").splitlines()))
        wrong = sum(line.get("given") != line.get("checked") for line in lines)
        return {"Rows checked": len(lines), "Labels found wrong": wrong}

    rows = []
    for path in _under(paths.CHECKS, ".csv", before, after):
        old, new = (count(files.get(path, b"")) for files in (before, after))
        if old != new:
            rows.append([path.stem, *(_change(old, new, key) for key in new)])
    return f"{table(['Data set', *count(b'')], rows)}\n\n{_CHECKS_NOTE}" if rows else ""


def _metrics(before: Files, after: Files) -> str:
    files = _under(paths.METRICS, ".json", before, after)
    pairs = {path: _values(path, before, after) for path in files}
    for old, _ in pairs.values():
        if "error" in old:  # its name in 0.1.0
            old["error_rate"] = old.pop("error")
    changed = {path: (old, new) for path, (old, new) in pairs.items() if old != new}
    if not changed:
        return "No change." if files else "There are no metrics: run `dvc repro`."
    keys = list(dict.fromkeys(key for old, new in changed.values() for key in new | old))
    left_out = _values(paths.JACKKNIFE, before, after)
    rows = [
        [
            _name(path, paths.METRICS, before, after),
            _verdict(path, old, new, *left_out),
            *(_change(old, new, key) for key in keys),
        ]
        for path, (old, new) in changed.items()
    ]
    changes = table(["Model", "Change", *keys], rows, text_columns=2)
    return f"{len(changed)} of {len(files)} changed. {_CHANCE_NOTE}\n\n{changes}"


def _verdict(path: Path, old: Values, new: Values, was: Values, now: Values) -> str:
    """Name a model's measures that moved beyond chance. `was` and `now` are the jackknife's."""
    if not old or not new:
        return ""
    keys = {name: f"{path.as_posix()}.{name}" for name in new if name in old}
    p_values = {
        name: jackknife_test(was[key], now[key])
        for name, key in keys.items()
        if key in was and key in now
    }
    if not p_values:
        return "not tested"
    moved = [name for name, p in p_values.items() if p < SIGNIFICANCE and old[name] != new[name]]
    return f"beyond chance: {', '.join(moved)}" if moved else "within chance"


def _change(old: Values, new: Values, key: str) -> str:
    was, now = old.get(key), new.get(key)
    if not old or not new or was == now:
        return _number(now if new else was)
    are_numbers = isinstance(was, int | float) and isinstance(now, int | float)
    difference = f" ({_number(new[key] - old[key], '+')})" if are_numbers else ""
    return f"{_number(was)} → {_number(now)}{difference}"


def _number(value: Any, sign: str = "") -> str:
    if isinstance(value, int | float):
        return format(value, sign + (".4f" if isinstance(value, float) else ""))
    return _ABSENT if value is None else str(value)


def _figures(before: Files, after: Files, link: Linker) -> str:
    files = _under(paths.PLOTS, ".png", before, after)
    parts = []
    for path in files:
        if before.get(path) != after.get(path):
            old, new = (
                f"![{side}]({link(side, path, figures[path])})" if path in figures else _ABSENT
                for side, figures in (("before", before), ("after", after))
            )
            title = escape(_name(path, paths.PLOTS, before, after))
            parts.append(f"#### {title}\n\n| Before | After |\n| --- | --- |\n| {old} | {new} |")
    return "\n\n".join(parts) or ("No change." if files else "There are no figures.")


def _beside(output: Path) -> Linker:
    def link(side: str, path: Path, contents: bytes) -> str:
        copy = Path(f"{output.stem}-figures", side, path.relative_to(paths.PLOTS))
        with replacing(output.parent / copy) as scratch:
            scratch.write_bytes(contents)
        return quote(copy.as_posix())

    return link


def _on_github(repository_url: str, base: str) -> Linker:
    committed, folder = revisions.files_at("HEAD", [paths.PLOTS]), revisions.project_folder()

    def link(side: str, path: Path, contents: bytes) -> str:
        if side == "after" and committed.get(path) != contents:
            raise InputError(f"{path} cannot be linked until it is committed.")
        # HEAD may be GitHub's trial merge, which does not last; the figure's own commit does.
        commit = revisions.last_change("HEAD" if side == "after" else base, path)
        place = quote((folder / path).as_posix())
        return f"{repository_url.rstrip('/')}/blob/{commit}/{place}?raw=true"

    return link


def _under(folder: Path, suffix: str, before: Files, after: Files) -> list[Path]:
    return sorted(p for p in before | after if p.is_relative_to(folder) and p.suffix == suffix)


def _name(path: Path, folder: Path, before: Files, after: Files) -> str:
    state = " (new)" if path not in before else " (removed)" if path not in after else ""
    return path.relative_to(folder).with_suffix("").as_posix() + state


def _values(path: Path, before: Files, after: Files) -> tuple[Values, Values]:
    """Return a file's values by dotted key, on both sides. A base that is broken has none."""
    parse = json.loads if path.suffix == ".json" else YAML(typ="safe").load
    try:
        new = parse(after.get(path, b"{}"))
    except (ValueError, YAMLError) as error:
        raise InputError(f"{path} cannot be read: {' '.join(str(error).split())}") from None
    try:
        old = parse(before.get(path, b"{}"))
    except (ValueError, YAMLError):
        old = {}
    return dict(_flatten(old)), dict(_flatten(new))


def _flatten(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flatten(inner, f"{key}.{name}" if key else str(name))
    elif key:
        yield key, value
