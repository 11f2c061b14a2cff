"""Fetch the public data sets that params.yaml names."""

from adanb.io.download import download
from adanb.project import paths
from adanb.project.stage import read_json, run, write_json


def main() -> None:
    names = read_json(paths.settings("download"))
    for name in names:
        download(name, paths.DOWNLOADS / f"{name}.csv")
    write_json(paths.DOWNLOADS / "contents.json", names)  # DVC warns of an empty folder


if __name__ == "__main__":
    run(main)
