"""The results as a Markdown page, and in brief for a terminal."""

from collections.abc import Iterator

from adanb.learning.metrics.significance import exact_interval
from adanb.reporting.markdown import escape, table
from adanb.reporting.published import PUBLISHED, Row
from adanb.reporting.results import (
    CLASSIFIERS,
    LEARNER,
    PAPER_EXPERIMENTS,
    SHIPPED,
    SIGNIFICANCE,
    Facts,
    Results,
    Score,
)
from adanb.reporting.summary import noise_range, summary

_MOST_COLUMNS = 15
_BASELINES = {"logistic": "Logistic regression", "guess": "Commonest class"}

_PUBLISHED_NOTE = """\
Values in brackets are those published by Ahammed, Harangi and Hajdu (CEUR-WS Vol-2874, 2021), and
tables are numbered as there."""

_NOTES = f"""\
`dvc repro` writes this page. Scores are on test rows, against their given labels unless they say
otherwise, with exact 95% intervals. "Better" and "worse" mean p < {SIGNIFICANCE}:
by McNemar's test for accuracy, with Holm's correction for a data set's two hybrids, and by a paired
jackknife for AUC. Copies and groups among the test rows count for less than distinct rows.

Balanced accuracy is the mean of the classes' recalls. Log-loss scores the probabilities, and lower
is better. AUC is the chance that a row of a class is ranked above a row of another; guessing gets
0.5. `dvc plots show` draws the ROC, precision-recall and calibration curves."""

_PAPER_NOTES = """\
In the paper's measures, accuracy and error are in percent. Precision and F1 are weighted averages
over the classes. Sensitivity and specificity are the positive class's or, with more than two
classes, the mean of each against the rest."""

_IMPORTANCE_NOTE = f"""\
How much worse {CLASSIFIERS[SHIPPED]} does on test rows when one column is shuffled. This shows what
the model relies on, not what causes the label, and columns that say the same share the credit."""

_FILTER_NOTE = """\
Under the default rule a hybrid also weighs columns or blends models, so a gain is not the filter's
alone. The range covers random slips only: mistakes that follow a pattern would not show."""

_CORRECTED_NOTE = """\
Where checks or votes corrected labels, a dropped row is one whose label changed. A hybrid that no
longer repeats the mistakes agrees less with the given test labels, so go by checked test rows."""


def results_page(results: Results) -> str:
    """A user's own data sets come first, in plain words; the paper's start with its tables."""
    blocks, experiments = ["# Results"], list(results.scores)
    for facts in results.datasets:
        if not facts.in_paper:
            score = results.scores[results.leading][facts.name][SHIPPED]
            blocks += [f"## {escape(facts.title)}", summary(facts, score)]
    if has_published := any(facts.in_paper for facts in results.datasets):
        blocks += [_PUBLISHED_NOTE, "## Accuracy", accuracy_table(results)]
        blocks += ["## Table 1: data sets", _datasets(results)]
    else:
        experiments.sort(key=lambda experiment: experiment != results.leading)
    for experiment in experiments:
        blocks += _experiment_section(results, experiment)
    if not has_published:
        blocks += ["## Data sets", _datasets(results)]
    blocks += ["## How to read this page", _NOTES]
    if set(experiments) & set(PAPER_EXPERIMENTS):
        blocks.append(_PAPER_NOTES)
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
        n_numeric = facts.attributes - facts.categorical - facts.text
        types = f"{facts.categorical} categorical, {n_numeric} numeric"
        types += f", {facts.text} text" if facts.text else ""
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
    if len(results.datasets) > 1:
        yield f"![Figure 7](plots/{experiment}/figure7.png)"
    for facts in results.datasets:
        scores = results.scores[experiment][facts.name]
        if experiment in PAPER_EXPERIMENTS:
            number = f"Table {PUBLISHED[facts.name].table}: " if facts.in_paper else ""
            yield f"### {number}{escape(facts.title)}"
            yield _paper_measures(facts, scores)
            continue
        yield f"### {escape(facts.title)}"
        if facts.in_paper or experiment != results.leading:
            yield summary(facts, scores[SHIPPED])
        yield _measures(scores)
        yield f"#### Each class, by {CLASSIFIERS[SHIPPED]}"
        yield _classes(facts, scores[SHIPPED])
        yield f"![Confusion matrices](plots/{experiment}/confusion_{facts.name}.png)"
        if scores[SHIPPED].importances:
            yield "#### Which columns matter"
            yield _IMPORTANCE_NOTE
            yield from _importances(facts, scores[SHIPPED])
            yield f"![Column importances](plots/{experiment}/importances_{facts.name}.png)"
        if scores[SHIPPED].review:
            yield "#### What the checks show"
            yield f"![Wrong labels by class](plots/{experiment}/mistakes_{facts.name}.png)"
            yield f"![The review's progress](plots/{experiment}/review_{facts.name}.png)"
    if experiment != "paper":
        yield "### Does the filter help?"
        yield from _filters(results, experiment)


def _paper_measures(facts: Facts, scores: dict[str, Score]) -> str:
    rows = []
    for classifier, score in scores.items():
        cells = []
        for name in Row._fields:
            value = score.measures[name]
            cell = f"{100 * value:.2f}" if name in ("accuracy", "error_rate") else f"{value:.2f}"
            if facts.in_paper:
                cell += f" ({getattr(PUBLISHED[facts.name].scores[classifier], name):.2f})"
            cells.append(cell)
        interval = " to ".join(f"{100 * end:.2f}" for end in score.interval)
        rows.append([CLASSIFIERS[classifier], *cells, interval, f"{score.share:.1%}"])
    names = (name.removesuffix("_rate").capitalize() for name in Row._fields)
    return table(["Classifier", *names, "Interval", "Test rows scored"], rows)


def _measures(scores: dict[str, Score]) -> str:
    baselines = scores[SHIPPED].baselines
    named = {CLASSIFIERS[name]: scores[name] for name in reversed(scores)}
    named |= {title: baselines[name] for name, title in _BASELINES.items() if name in baselines}
    forms = {"accuracy": ".1%", "balanced_accuracy": ".1%", "log_loss": ".3f", "auc": ".3f"}
    rows = [
        [title, *(_shown(score.measures.get(name), form) for name, form in forms.items())]
        for title, score in named.items()
    ]
    header = ["Classifier", "Accuracy", "Balanced accuracy", "Log-loss", "AUC"]
    for row, score in zip(rows, named.values(), strict=True):
        if score.checked:
            hits, checked = score.checked
            row.append(f"{hits / checked:.1%} ({_interval(hits, checked)})")
    return table(header + ["On checked test rows"] * bool(scores[SHIPPED].checked), rows)


def _interval(hits: float, rows: float) -> str:
    return " to ".join(f"{end:.1%}" for end in exact_interval(hits, rows))


def _classes(facts: Facts, score: Score) -> str:
    rows = []
    for counts in score.by_class():
        precision = f"{counts.hits / counts.predictions:.1%}" if counts.predictions else ""
        recall = interval = ""
        if counts.rows:
            recall = f"{counts.hits / counts.rows:.1%}"
            interval = _interval(
                counts.hits / score.design_effect, counts.rows / score.design_effect
            )
        sizes = f"{counts.rows:,}", f"{counts.predictions:,}"
        rows.append([facts.classes[counts.label], *sizes, precision, recall, interval])
    header = ["Class", "Test rows", "Predicted", "Precision", "Recall", "Interval of recall"]
    return table(header, rows)


def _importances(facts: Facts, score: Score) -> Iterator[str]:
    rows = [
        [
            column["column"],
            f"{column['log_loss']:z.4f} ± {column['margin']:.4f}",
            f"{100 * column['accuracy']:z.1f}",
        ]
        for column in score.importances[:_MOST_COLUMNS]
    ]
    yield table(["Column", "Rise in log-loss", "Points of accuracy lost"], rows)
    if len(score.importances) < facts.attributes:
        yield (
            f"These lead the {len(score.importances)} columns, of {facts.attributes:,}, that "
            "training used most. The others were not measured."
        )
    elif len(rows) < facts.attributes:
        yield f"These are the first {len(rows)} of {facts.attributes} columns."


def _filters(results: Results, experiment: str) -> Iterator[str]:
    header = ["Data set", "Hybrid", "Against", "Verdict", "Gain", "p", "Training rows dropped"]
    rows, ranges, has_corrected = [], [], False
    flips = {"flip_precision": "Dropped that were flipped"}
    flips |= {"flip_recall": "Flipped that were dropped", "flip_f1": "F1"}
    flips = flips if results.noise_rate else {}
    for facts in results.datasets:
        for hybrid, learner in LEARNER.items():
            score = results.scores[experiment][facts.name][hybrid]
            assert score.filtering and score.gain is not None and score.p_value is not None
            has_acted = score.filtering["dropped"] or score.filtering["corrected"]
            verdict = score.verdict if has_acted else "it dropped no rows"
            if score.filtering["corrected"]:
                verdict, has_corrected = f"{verdict} on given labels", True
            row = [facts.title, CLASSIFIERS[hybrid], CLASSIFIERS[learner], verdict]
            row += [f"{100 * score.gain:+.2f}", _p_value(score.p_value)] if has_acted else ["", ""]
            rows.append(row + [_shown(score.filtering[key], ".1%") for key in ("dropped", *flips)])
            ends = score.filtering["noise_range"]
            ranges.append(noise_range(ends) if ends else "")
    header += flips.values()
    if any(ranges):
        header.append("Random slips")
        rows = [[*row, cell] for row, cell in zip(rows, ranges, strict=True)]
    yield table(header, rows, text_columns=4)
    if any(ranges):
        yield _FILTER_NOTE
    if has_corrected:
        yield _CORRECTED_NOTE


def _shown(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _p_value(p: float) -> str:
    return "under 0.001" if p < 0.001 else f"{p:.3f}"
