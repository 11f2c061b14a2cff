"""Read one data set's file into typed columns, and say what was understood."""

from pathlib import Path

from adanb._utils.files import write_text
from adanb.io.settings import ReadSettings
from adanb.project import paths
from adanb.project.preparing import read_files
from adanb.project.stage import read_json, run

_MOST_PRINTED = 30


def main(dataset: str) -> None:
    entry = read_json(paths.settings(dataset, "preprocess"))
    settings = ReadSettings(**entry["reading"] | {"types": dict(entry["reading"]["types"])})
    train = Path(entry["path"], entry["train"] or "")
    test = Path(entry["path"], entry["test"]) if entry["test"] else None
    understood, table = read_files(train, test, entry["target"], settings)
    table.save(paths.prepared(dataset))
    write_text(paths.schema(dataset), understood.schema.to_json())
    write_text(paths.summary(dataset), understood.summary() + "\n")
    print(understood.summary(_MOST_PRINTED))
    print(f"Saved in full as {paths.summary(dataset)}")


if __name__ == "__main__":
    run(main)
