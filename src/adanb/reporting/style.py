"""One look for every figure, and the same bytes each time it is drawn."""

import os
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from PIL import Image

from adanb._utils.files import replacing
from adanb.reporting.fonts import families_for

# Okabe and Ito's colours for colour-blind readers, starting with the paper's blue, orange, green
# and red. Pair them with MARKERS, so that a figure also reads in grey.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#999999")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "h")

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.1,
    "figure.titlesize": 11,
    "font.size": 9,
    "grid.color": "#E3E3E3",
    "legend.frameon": False,
    "text.parse_math": False,  # a `$` in a user's label is a dollar sign
}


@contextmanager
def drawing(path: str | os.PathLike[str], width: float, height: float) -> Iterator[Figure]:
    """Yield an empty figure, sized in inches, and save it to `path` as a PNG afterwards."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # said once, below
        # It gets a canvas only at the end, or seaborn would render it after each panel.
        figure = Figure(figsize=(width, height), dpi=150, layout="constrained")
        yield figure
        texts = figure.findobj(Text)
        families, lacking = families_for("".join(text.get_text() for text in texts))
        if len(families) > 1:
            for text in texts:
                text.set_fontfamily(families)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()  # `savefig` would go through the figure twice
    if lacking:
        warnings.warn(
            f"{path} shows boxes for {lacking[:8]!r}, which no installed font has. Install one "
            "that does, such as a Noto font, and draw it again.",
            stacklevel=3,
        )
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    with replacing(path) as scratch:
        image.save(scratch, "png", compress_level=3)


def label(text: object, width: int = 24, lines: int = 1) -> str:
    """Fit a user's text into `lines` of `width` characters.

    The middle gives way, since long names often differ only at the end.
    """
    plain = " ".join(str(text).split())
    room = width * lines
    if len(plain) > room:
        plain = plain[: room // 2] + "…" + plain[len(plain) - (room - 1) // 2 :]
    return textwrap.fill(plain, width)
