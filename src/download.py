"""Fetch the public data sets that params.yaml names."""

from adanb.data.download import download
from adanb.runtime import paths
from adanb.runtime.stage import read_json, run, write_json


def main() -> None:
    names = read_json(paths.settings("download"))
    for name in names:
        download(name, paths.DOWNLOADS / f"{name}.csv")
    write_json(paths.DOWNLOADS / "contents.json", names)  # DVC warns of an empty folder


if __name__ == "__main__":
    run(main)
