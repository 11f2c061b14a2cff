"""Fetch the public data sets that params.yaml names."""

from adanb.data.download import download
from adanb.pipeline import paths
from adanb.pipeline.stage import read_json, run


def main() -> None:
    paths.DOWNLOADS.mkdir(parents=True, exist_ok=True)
    for name in read_json(paths.settings("download")):
        download(name, paths.DOWNLOADS / f"{name}.csv")


if __name__ == "__main__":
    run(main)
