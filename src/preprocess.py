"""Read one data set's file into typed columns, and say what was understood."""

from adanb.project.stage import run

_MOST_PRINTED = 30


def main(dataset: str) -> None:
    from adanb._utils.files import write_text
    from adanb.project import paths
    from adanb.project.params import load_params
    from adanb.project.preparing import read_files, remarks

    entry = load_params().datasets[dataset]
    understood, table = read_files(*entry.files, entry.target, entry)
    understood.notes += remarks(table)
    table.save(paths.prepared(dataset))
    write_text(paths.schema(dataset), understood.schema.to_json())
    write_text(paths.summary(dataset), understood.summary() + "\n")
    print(understood.summary(_MOST_PRINTED))
    print(f"Saved in full as {paths.summary(dataset)}")


if __name__ == "__main__":
    run(main)
