"""Check params.yaml, and fetch the public data sets that it names."""

from adanb.project.stage import run


def main() -> None:
    from adanb._utils.files import write_text
    from adanb.io.download import download
    from adanb.project import paths
    from adanb.project.params import load_params
    from adanb.project.workspace import prepare_workspace

    params = load_params(tracked=True)
    prepare_workspace(params)
    for entry in params.datasets.values():
        if entry.source:
            download(entry.source, paths.DOWNLOADS / f"{entry.source}.csv")
    write_text(paths.READY, "Every later stage waits for this file.\n")


if __name__ == "__main__":
    run(main)
