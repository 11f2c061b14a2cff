"""Whether the results in git, or a trained model, are those of today's data and params."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from adanb._utils.errors import InputError
from adanb.cli.lockfile import CODE, Lock
from adanb.project import paths
from adanb.project.stage import require_same_version


def stale_results() -> list[str]:
    """Return a line for each reason to run `dvc repro`; none if the results are current."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    if not paths.PIPELINE.exists():
        raise InputError(f"There is no {paths.PIPELINE}: go to a project, or run `adanb init`.")
    require_same_version()
    if not paths.LOCK.exists():
        return [f"There is no {paths.LOCK}: the pipeline has not been run."]
    try:
        with Repo() as repo:
            stages = [s for s in repo.index.stages if s.cmd and paths.PIPELINE.samefile(s.path)]
    except DvcException as error:
        raise InputError(f"DVC cannot read the project: {' '.join(str(error).split())}") from None
    lock, affected = Lock([stage.name for stage in stages]), defaultdict(list)
    for stage in stages:
        for reason in dict.fromkeys(_reasons(stage, lock)):
            affected[reason].append(stage.name)
    return [
        f"{reason} ({', '.join(names[:3])}{f' and {len(names) - 3} more' * (len(names) > 3)})"
        for reason, names in affected.items()
    ]


def require_current(*files: Path, any_version: bool = False) -> None:
    """Stop unless these outputs of the pipeline come from today's tables, params and adanb."""
    if not any_version:
        require_same_version()
    lock = Lock()
    for file in files:
        if file not in lock.written:
            raise InputError(f"The pipeline has not made {file.as_posix()} yet: run `dvc repro`.")
    # `download` tracks every param, but only to check it.
    stages = sorted({name for file in files for name in lock.leading_to(file)} - {"download"})
    settings = [reason for name in stages for reason in lock.changed_params(name)]
    ignored = [CODE, paths.PINNED_VERSION] if any_version else [CODE]
    inputs = [reason for name in stages for reason in lock.changed_deps(name, ignored)]
    for file in files:
        # After `git switch` the tables are the other branch's too, and must not be trained on.
        if not settings and file.exists() and not lock.is_as_written(file):
            raise InputError(
                f"{file.as_posix()} is not the one that {paths.LOCK} names: run `dvc checkout`."
            )
    if reason := next(iter(settings + inputs), None):
        raise InputError(f"{reason}, so the last run is out of date: run `dvc repro`.")
    if missing := [file.as_posix() for file in files if not file.exists()]:
        raise InputError(f"There is no {missing[0]}: run `dvc repro`, or `dvc pull` in a clone.")


def _reasons(stage: Any, lock: Lock) -> Iterator[str]:
    if not all(out.hash_info for out in stage.outs) or stage.name not in lock.stages:
        yield "A stage has not been run"
        return
    if stage.changed_stage() or not all(dep.hash_info for dep in stage.deps):
        yield f"A stage in {paths.PIPELINE} has changed"
    for dep in stage.params:
        for keys in dep.workspace_status().values():
            for key in keys if isinstance(keys, dict) else ["a setting"]:
                yield f"{dep.def_path}: {key} has changed"
    yield from lock.changed_deps(stage.name)
    for out in stage.outs:
        path = Path(out.def_path)
        if not (out.use_cache or path.is_relative_to(paths.DATA) or lock.is_as_written(path)):
            yield f"{path.as_posix()} is not what the last run wrote"
