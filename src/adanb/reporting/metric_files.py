"""The files in git that DVC and `adanb report` compare between revisions."""

import json

from adanb._utils.files import write_text
from adanb.project import paths
from adanb.project.stage import write_json
from adanb.reporting.published import Row
from adanb.reporting.results import PAPER_EXPERIMENTS, SHIPPED, Results


def write_metrics(results: Results) -> None:
    """Write each model's measures, and what it takes to test a later change in them."""
    lines = []
    for experiment, by_dataset in results.scores.items():
        for dataset, four in by_dataset.items():
            for classifier, score in four.items():
                names = Row._fields if experiment in PAPER_EXPERIMENTS else score.measures
                rounded = {name: round(score.measures[name], 4) for name in names}
                path = paths.metrics(experiment, dataset, classifier)
                rounded["rows"] = score.rows
                if score.checked:
                    hits, rows = score.checked
                    rounded |= {"checked_accuracy": round(hits / rows, 4), "checked_rows": rows}
                write_json(path, rounded)
                left_out = {name: score.jackknife[name] for name in names if name != "error_rate"}
                lines.append(json.dumps({path.as_posix(): left_out}, separators=(",", ":"))[1:-1])
    write_text(paths.JACKKNIFE, "{\n" + ",\n".join(lines) + "\n}\n")  # a line for each model


def write_curves(results: Results) -> None:
    """Write a file for each curve, since `dvc plots diff` colours a file's lines by revision."""
    for experiment, by_dataset in results.scores.items():
        for dataset, four in by_dataset.items():
            for curve, columns in four[SHIPPED].curves.items():
                rows = [columns, *zip(*columns.values(), strict=True)]
                text = "".join(",".join(map(str, row)) + "\n" for row in rows)
                write_text(paths.PLOTS / curve / experiment / f"{dataset}.csv", text)
