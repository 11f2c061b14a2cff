"""`adanb audit`: the rows of a table whose labels are probably wrong."""

from pathlib import Path

import adanb
from adanb.io.cells import counted
from adanb.io.reading import read_dataset
from adanb.io.settings import ReadSettings
from adanb.io.writing import check_output, write_suspects
from adanb.noise.report import NoiseReport


def audit(
    file: Path, target: str | int, output: Path, settings: ReadSettings | None = None
) -> None:
    """Print how noisy the labels are, and write the suspect rows, worst first."""
    check_output(output, file)
    dataset = read_dataset(file, target, settings)
    print(dataset.overview(), *dataset.notes, "", sep="\n", flush=True)
    hybrid = adanb.NBAdaClassifier(random_state=0)
    report = hybrid.find_noise(dataset.features, dataset.labels.to_numpy(), dataset.groups)
    write_suspects(report, dataset.row_numbers, output)
    print(_verdict(report), _by_class(report, dataset.schema.classes), sep="\n\n")
    print(f"\nWrote {counted(int(report.mask.sum()), 'suspect row')} to {output}.")


def _verdict(report: NoiseReport) -> str:
    if report.rate is None:
        return (
            "No noise rate: the models are too near chance to tell wrong labels from classes "
            "that overlap."
        )
    return f"Estimated noise rate: {report.rate:.1%} of labels are wrong."


def _by_class(report: NoiseReport, classes: list[str]) -> str:
    table = report.by_class().set_index("class").loc[classes].reset_index()
    table = table.rename(columns={"dropped": "suspects"})
    rates = table.pop("noise_rate")
    if report.rate is not None:
        table["noise rate"] = rates.map("{:.1%}".format)
    return str(table.to_string(index=False))
