"""Split one data set into training and test rows, and add any label noise to the former."""

from adanb.project import paths
from adanb.project.splitting import describe_truth, split, with_noise
from adanb.project.stage import read_json, run, write_json
from adanb.project.table import Table


def main(dataset: str) -> None:
    settings = read_json(paths.settings(dataset, "split"))
    table = Table.load(paths.prepared(dataset))
    train, test = split(table, **settings["split"])
    write_json(paths.truth(dataset), describe_truth(table, test, settings["positive"]))
    with_noise(train, **settings["noise"]).save(paths.train_rows(dataset))
    test.save(paths.test_rows(dataset))
    print(f"{len(train.rows):,} training rows, {len(test.rows):,} test rows")


if __name__ == "__main__":
    run(main)
