import json
import warnings
from contextlib import contextmanager
from dataclasses import asdict

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib.font_manager import fontManager
from PIL import Image

from adanb.project import paths
from adanb.reporting import figures, fonts, review_figures, style
from adanb.reporting.plotting import write_plots
from adanb.reporting.published import PUBLISHED
from adanb.reporting.results import Results


@pytest.fixture
def drawn(monkeypatch):
    """The figures that get drawn."""
    found = []

    @contextmanager
    def drawing(*arguments):
        with style.drawing(*arguments) as figure:
            found.append(figure)
            yield figure

    monkeypatch.setattr(figures, "drawing", drawing)
    monkeypatch.setattr(review_figures, "drawing", drawing)
    return found


def test_the_comparison_shows_published_recreated_and_fair_accuracy(simulated, drawn, tmp_path):
    results = simulated("adult", skill={"nb": 1, "ada_nb": 0.5}, in_paper=True)
    figures.draw_comparison(results, tmp_path / "comparison.png")
    [axes] = drawn[0].axes
    bars = {series.get_label(): [bar.get_width() for bar in series] for series in axes.containers}
    paper, fair = (results.scores[name]["adult"] for name in ("paper", "fair"))
    assert bars == {
        "Published": [row.accuracy for row in PUBLISHED["adult"].scores.values()],
        "Recreated (paper)": [100 * score.accuracy for score in paper.values()],
        "Every row (fair)": [100 * score.accuracy for score in fair.values()],
    }
    names = [text.get_text() for text in axes.get_yticklabels()]
    assert names == ["AdaBoost", "NB", "ADA+NB", "NB+ADA"]
    with_share = [text.get_text() for text in axes.texts if "of rows" in text.get_text()]
    assert len(with_share) == 2 and f"on {paper['nb_ada'].share:.0%} of rows" in with_share[1]


def test_a_confusion_matrix_has_true_classes_down_the_side(simulated, drawn, tmp_path):
    results = simulated(skill={"adaboost": 0})  # it always answers No
    figures.draw_confusion(results, "tuned", results.datasets[0], tmp_path / "confusion.png")
    no, yes = results.scores["tuned"]["churn"]["adaboost"].by_class()
    axes = drawn[0].axes[0]
    cells = {text.get_position(): int(text.get_text()) for text in axes.texts}
    assert cells == {(0.5, 0.5): no.rows, (0.5, 1.5): yes.rows} and axes.yaxis_inverted()


def test_a_review_is_drawn_by_class_pair_and_by_round(simulated, review, drawn, tmp_path):
    results = simulated(review=review)
    for draw in review_figures.draw_mistakes, review_figures.draw_progress:
        draw(results, "tuned", results.datasets[0], tmp_path / f"{draw.__name__}.png")
    cells = {text.get_position(): text.get_text() for text in drawn[0].axes[0].texts}
    assert cells == {(1.5, 0.5): "300", (0.5, 1.5): "60"}  # 300 given No are truly Yes
    finds, rates = (axes.lines[0].get_xydata().tolist() for axes in drawn[1].axes)
    assert finds == [[0, 0], [100, 40], [200, 65]] and rates == [[100, 12], [200, 9]]
    results.scores["tuned"]["churn"]["nb_ada"].review["mistakes"] = [[9, 0], [0, 9]]
    with warnings.catch_warnings(action="error"):
        review_figures.draw_mistakes(results, "tuned", results.datasets[0], tmp_path / "none.png")


@pytest.mark.parametrize("n_classes", [2, 200])
def test_awkward_names_are_drawn_without_a_warning_and_always_alike(simulated, n_classes, tmp_path):
    results = simulated("x" * 64, [1 / n_classes] * n_classes, rows=20)
    [facts] = results.datasets
    facts.classes = [rf"$\frac{{ é {'long ' * 30}{number}$" for number in range(n_classes)]
    with warnings.catch_warnings(action="error"):
        for name in "a.png", "b.png":
            figures.draw_confusion(results, "tuned", facts, tmp_path / name)
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()


def write_font(path, character):
    """A font whose one character is a filled square."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for corner in (0, 1000), (1000, 1000), (1000, 0):
        pen.lineTo(corner)
    pen.closePath()
    font = FontBuilder(1000)
    font.setupGlyphOrder([".notdef", "square"])
    font.setupCharacterMap({ord(character): "square"})
    font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "square": pen.glyph()})
    font.setupHorizontalMetrics({".notdef": (1000, 0), "square": (1000, 0)})
    font.setupHorizontalHeader(ascent=1000, descent=0)
    font.setupNameTable({"familyName": "Squares", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(path)


def test_a_label_gets_an_installed_font_that_has_it_or_a_warning(tmp_path, monkeypatch):
    def darkness_of_centre():
        with style.drawing(tmp_path / "figure.png", 1, 1) as figure:
            figure.text(0.5, 0.5, "猫", size=60, ha="center", va="center")
        with Image.open(tmp_path / "figure.png") as image:
            return 255 - max(image.convert("L").crop((55, 55, 95, 95)).tobytes())

    monkeypatch.setattr(fontManager, "ttflist", list(fontManager.ttflist))
    monkeypatch.setattr(fonts, "findSystemFonts", lambda: map(str, tmp_path.glob("*.ttf")))
    (tmp_path / "broken.ttf").write_text("not a font")
    with pytest.warns(UserWarning, match="shows boxes for '猫'"):
        assert darkness_of_centre() == 0
    write_font(tmp_path / "squares.ttf", "猫")
    with warnings.catch_warnings(action="error"):
        assert darkness_of_centre() == 255


def test_the_stage_writes_figures_and_curves_and_passes_on_warnings(
    simulated, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    results = Results.from_json(json.loads(json.dumps(asdict(simulated()))))
    results.datasets[0].classes[0] = "\U00011600"  # Modi, which few machines have a font for
    with warnings.catch_warnings(record=True) as caught:
        write_plots(results)
    lacking = fonts.families_for("\U00011600")[1]
    assert sum("confusion_churn.png shows boxes" in str(w.message) for w in caught) == len(lacking)
    assert {path.relative_to(paths.PLOTS).as_posix() for path in paths.PLOTS.rglob("*.*")} == {
        *(f"tuned/{n}.png" for n in ("figure6", "figure7", "confusion_churn", "importances_churn")),
        *(f"{curve}/tuned/churn.csv" for curve in ("roc", "precision_recall", "calibration")),
    }
    header, *points = (paths.PLOTS / "roc/tuned/churn.csv").read_text().splitlines()
    assert header == "false_positive_rate,true_positive_rate"
    assert len(points) == 101 and points[-1] == "1.0,1.0"
