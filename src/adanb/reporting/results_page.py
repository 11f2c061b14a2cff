"""The results as a Markdown page, and in brief for a terminal."""

from collections.abc import Iterator

from adanb.reporting.markdown import escape, table
from adanb.reporting.published import PUBLISHED, Row
from adanb.reporting.results import CLASSIFIERS, LEARNER, SIGNIFICANCE, Facts, Results, Score

_INTRODUCTION = f"""\
`dvc repro` writes this page. Accuracy and error are in percent, and intervals are exact 95%
intervals of the accuracy. Precision and F1 are weighted averages over the classes. Sensitivity and
specificity are the positive class's or, with more than two classes, the mean of each against the
rest. A hybrid is called better or worse than its plain learner when McNemar's test gives
p < {SIGNIFICANCE}, after Holm's correction for the data set's two hybrids."""

_PUBLISHED_NOTE = """\
Values in brackets are those published by Ahammed, Harangi and Hajdu (CEUR-WS Vol-2874, 2021), and
tables are numbered as there."""


def results_page(results: Results) -> str:
    blocks = ["# Results", _INTRODUCTION]
    has_published = any(facts.in_paper for facts in results.datasets)
    if has_published:
        blocks.append(_PUBLISHED_NOTE)
    blocks += ["## Accuracy", accuracy_table(results)]
    blocks += ["## Table 1: data sets" if has_published else "## Data sets", _datasets(results)]
    for experiment in results.scores:
        blocks += _experiment_section(results, experiment)
    return "\n\n".join(blocks) + "\n"


def accuracy_table(results: Results) -> str:
    rows = []
    for facts in results.datasets:
        if facts.in_paper:
            published = PUBLISHED[facts.name].scores.values()
            rows.append([facts.title, "published", *(f"{row.accuracy:.2f}" for row in published)])
        for experiment, scores in results.scores.items():
            rows.append([facts.title, experiment, *map(_accuracy, scores[facts.name].values())])
    return table(["Data set", "Experiment", *CLASSIFIERS.values()], rows, text_columns=2)


def _accuracy(score: Score) -> str:
    share = "" if score.share == 1 else f" on {score.share:.0%} of test rows"
    return f"{100 * score.accuracy:.2f}{share}"


def _datasets(results: Results) -> str:
    rows = []
    for facts in results.datasets:
        types = f"{facts.categorical} categorical, {facts.attributes - facts.categorical} numeric"
        cells = [types, f"{facts.attributes:,}", f"{facts.rows:,}", f"{len(facts.classes):,}"]
        if facts.in_paper:
            paper = PUBLISHED[facts.name]
            printed = paper.attribute_types, paper.attributes, f"{paper.rows:,}", paper.classes
            cells = [f"{ours} ({theirs})" for ours, theirs in zip(cells, printed, strict=True)]
        positive = "" if facts.positive is None else facts.classes[facts.positive]
        rows.append([facts.title, positive, *cells, f"{facts.test_rows:,}"])
    header = ["Data set", "Positive class", "Types", "Attributes", "Rows", "Classes", "Test rows"]
    return table(header, rows, text_columns=3)


def _experiment_section(results: Results, experiment: str) -> Iterator[str]:
    yield f"## {escape(experiment)}: {results.describe(experiment)}"
    yield f"![Figure 7](plots/{experiment}/figure7.png)"
    for facts in results.datasets:
        beside_paper = facts.in_paper and experiment in ("paper", "fair")
        number = f"Table {PUBLISHED[facts.name].table}: " if beside_paper else ""
        yield f"### {number}{escape(facts.title)}"
        yield _measures(facts, results.scores[experiment][facts.name], beside_paper)
    if experiment != "paper":
        yield "### Does the filter help?"
        yield _filters(results, experiment)


def _measures(facts: Facts, scores: dict[str, Score], beside_paper: bool) -> str:
    rows = []
    for classifier, score in scores.items():
        cells = []
        for name in Row._fields:
            value = score.measures[name]
            cell = f"{100 * value:.2f}" if name in ("accuracy", "error_rate") else f"{value:.2f}"
            if beside_paper:
                cell += f" ({getattr(PUBLISHED[facts.name].scores[classifier], name):.2f})"
            cells.append(cell)
        interval = " to ".join(f"{100 * end:.2f}" for end in score.interval)
        rows.append([CLASSIFIERS[classifier], *cells, interval, f"{score.share:.1%}"])
    names = (name.removesuffix("_rate").capitalize() for name in Row._fields)
    return table(["Classifier", *names, "Interval", "Test rows scored"], rows)


def _filters(results: Results, experiment: str) -> str:
    header = ["Data set", "Hybrid", "Against", "Verdict", "Gain", "p"]
    header += ["Training rows dropped", "Estimated noise"]
    if results.noise_rate:
        header += ["Dropped that were flipped", "Flipped that were dropped", "F1"]
    rows = []
    for facts in results.datasets:
        for hybrid, learner in LEARNER.items():
            score = results.scores[experiment][facts.name][hybrid]
            assert score.filtering and score.gain is not None and score.p_value is not None
            row = [facts.title, CLASSIFIERS[hybrid], CLASSIFIERS[learner], score.verdict]
            row += [f"{100 * score.gain:+.2f}", _p_value(score.p_value)]
            row += ["" if share is None else f"{share:.1%}" for share in score.filtering.values()]
            rows.append(row)
    return table(header, rows, text_columns=4)


def _p_value(p: float) -> str:
    return "under 0.001" if p < 0.001 else f"{p:.3f}"
