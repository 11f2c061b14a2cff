"""Split one data set into training and test rows, and add any label noise to the former."""

from adanb.project.stage import run


def main(dataset: str) -> None:
    from adanb.learning.metrics.outcomes import describe_data
    from adanb.project import paths
    from adanb.project.params import load_params
    from adanb.project.splitting import dependent_rows, split, with_noise
    from adanb.project.stage import write_json
    from adanb.project.table import Table

    params = load_params()
    entry = params.datasets[dataset]
    table = Table.load(paths.prepared(dataset))
    train, test = split(table, params.split.test_size, params.split.seed, entry.copies)
    truth = describe_data(train.features, train.codes, test.codes, table.classes, entry.positive)
    write_json(paths.truth(dataset), truth | {"groups": dependent_rows(test, entry.copies)})
    with_noise(train, **dict(params.noise)).save(paths.train_rows(dataset))
    test.save(paths.test_rows(dataset))
    print(f"{len(train.rows):,} training rows, {len(test.rows):,} test rows")


if __name__ == "__main__":
    run(main)
