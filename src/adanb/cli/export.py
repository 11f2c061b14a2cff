"""`adanb export`: one model file, trained on all of a project's rows."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from adanb._utils.errors import InputError
from adanb._utils.files import guard_output
from adanb.cli.staleness import require_current
from adanb.cli.trained import EXPERIMENT, choose_dataset
from adanb.io.model_file import load, save
from adanb.learning.columns.schema import Schema
from adanb.project import paths
from adanb.project.checks import report_for_all_rows
from adanb.project.hybrids import hybrids
from adanb.project.params import load_params
from adanb.project.stage import read_json
from adanb.project.table import Table


def export(
    output: Path, model: str = "nb_ada", dataset: str | None = None, force: bool = False
) -> None:
    """Refit on the training and test rows together, with the scored settings and any checks."""
    dataset, params = choose_dataset(dataset), load_params()
    experiment = params.experiments[EXPERIMENT]
    if experiment.text_columns != "categories":
        raise InputError(f"A model to ship needs `text_columns: categories` in `{EXPERIMENT}`.")
    require_current(
        paths.prepared(dataset), paths.truth(dataset), paths.filtering(EXPERIMENT, dataset)
    )
    table = Table.load(paths.prepared(dataset))
    schema = Schema.from_json(paths.schema(dataset).read_text(encoding="utf-8"))
    guard_output(output, partial(_is_export, schema.target), force=force)

    positive = read_json(paths.truth(dataset))["positive"]
    decision = params.datasets[dataset].decision(table.classes, positive)
    hybrid = hybrids(params.model_settings(EXPERIMENT, dataset), experiment.seed, decision)[model]
    noise = report_for_all_rows(dataset, table, experiment.seed)
    hybrid.fit(table.features, table.rows["label"].to_numpy(), table.rows.get("group"), noise)
    save(hybrid, output)
    print(f"Wrote {output}, trained on all {len(table.rows):,} rows.")
    if hybrid.threshold_ is not None:
        print(f"It predicts {hybrid.pos_label!r} from a probability of {hybrid.threshold_:.3f}.")
    print(f"The scores in {paths.RESULTS} are those of the same settings on the split.")


def _is_export(target: str, path: Path) -> bool:
    """An earlier export is a model of the same column of labels, outside the pipeline's folders."""
    with suppress(InputError, AttributeError):
        is_alike = load(path).encoder_.schema.target == target
        return is_alike and not path.resolve().is_relative_to(paths.DATA.resolve())
    return False
