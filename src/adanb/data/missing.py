"""Which texts stand for a missing cell."""

import numpy as np

from adanb.data.cells import Values

BOOLEANS = {"true", "false", "yes", "no"}
_SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
_ALWAYS = {"", "?", "nan", "<na>", "\\n", *_SPREADSHEET_ERRORS}
_USUALLY = {"na", "n/a", "null"}
# Among texts, `none`, `unknown` and `-` are categories like any other.
NOT_A_NUMBER = {*_ALWAYS, *_USUALLY, "none", "unknown", "missing", "n.a.", "nat", "-", "--", "."}


def missing_numbers(values: Values, markers: list[str] | None) -> np.ndarray:
    """Return which of a numeric or date column's texts are missing cells."""
    return values.where(
        lambda texts: texts.str.lower().isin(NOT_A_NUMBER) | texts.isin(markers or [])
    )


def missing_texts(values: Values, markers: list[str] | None) -> np.ndarray:
    """Return which of a text column's texts are missing cells."""
    if markers is not None:
        return values.where(lambda texts: texts.isin(["", *markers]))
    missing = values.where(lambda texts: texts.str.lower().isin(_ALWAYS | _USUALLY))
    others = values.texts[~missing]
    # Beside `EU` and `APAC`, `NA` is North America; beside `Cl` and `K`, `Na` is sodium.
    missing &= values.where(lambda texts: texts != "Na")
    codes = others.str.fullmatch("[A-Z]{2,5}") & ~others.str.lower().isin(BOOLEANS)
    if codes.all() and (others.str.len() == 2).any():
        missing &= values.where(lambda texts: texts != "NA")
    return missing
