"""How much the `paper` experiment's accuracies depend on the split.

Run it from the project's root, after `dvc repro preprocess`. It uses the settings in params.yaml.

    python benchmarks/paper_seeds.py [--seeds 0 1 2 3 4]
"""

import argparse

import numpy as np

from adanb import AdaBoostClassifier, NaiveBayesClassifier
from adanb.learning.core.encoding import TableEncoder
from adanb.project import paths
from adanb.project.params import Params, load_params
from adanb.project.splitting import split
from adanb.project.table import Table
from adanb.reporting.markdown import table
from adanb.reporting.published import PUBLISHED
from adanb.reporting.results import CLASSIFIERS, JUDGE, LEARNER


def paper_scores(params: Params, dataset: str, seed: int) -> dict[str, tuple[float, float]]:
    """Return each classifier's accuracy and the share of test rows scored, in percent."""
    train, test = split(Table.load(paths.prepared(dataset)), params.split.test_size, seed)
    settings = params.model_settings("fair", dataset)
    models = {
        "adaboost": AdaBoostClassifier(
            **settings["adaboost"], random_state=params.experiments["fair"].seed
        ),
        "nb": NaiveBayesClassifier(**settings["nb"]),
    }
    encoder = TableEncoder.fit(train.features)
    X, X_test = encoder.encode(train.features), encoder.encode(test.features)
    right = {
        name: m.fit(X, train.codes).predict(X_test) == test.codes for name, m in models.items()
    }
    right |= {hybrid: right[LEARNER[hybrid]][right[judge]] for hybrid, judge in JUDGE.items()}
    return {name: (100 * r.mean(), 100 * len(r) / len(X_test)) for name, r in right.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    seeds = parser.parse_args().seeds
    params = load_params()
    rows = []
    for dataset, published in PUBLISHED.items():
        runs = [paper_scores(params, dataset, seed) for seed in seeds]
        for name, title in CLASSIFIERS.items():
            accuracies, shares = np.transpose([run[name] for run in runs])
            scored = f"{shares.min():.0f} to {shares.max():.0f}%" if name in JUDGE else "all"
            cells = [f"{value:.1f}" for value in accuracies]
            spread = f"{accuracies.min():.1f} to {accuracies.max():.1f}"
            printed = f"{published.scores[name].accuracy:.2f}"
            rows.append([dataset.capitalize(), title, printed, spread, scored, *cells])
    header = ["Data set", "Classifier", "Published", "Range", "Test rows scored"]
    print(table([*header, *(f"Seed {seed}" for seed in seeds)], rows, text_columns=2))


if __name__ == "__main__":
    main()
