"""Which texts stand for a missing cell."""

import re

import numpy as np

from adanb.learning.columns.values import Values

BOOLEANS = {"true", "false", "yes", "no"}
MISSING_WORDS = {"na", "n/a", "null"}
_SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
_MISSING = {"", "?", "nan", "<na>", "\\n", *MISSING_WORDS, *_SPREADSHEET_ERRORS}
# Among texts, `none`, `unknown` and `-` are categories like any other.
NOT_A_NUMBER = {*_MISSING, "none", "unknown", "missing", "n.a.", "nat", "-", "--", "."}
NOT_A_NUMBER |= {"0000-00-00", "0000-00-00 00:00:00"}
_CODE = re.compile("[A-Z]{2,5}")


def missing_numbers(values: Values, markers: list[str] | None) -> np.ndarray:
    """Return which of a numeric or date column's texts are missing cells."""
    return values.among(NOT_A_NUMBER, any_case=True) | values.among(markers or ())


def missing_texts(values: Values, markers: list[str] | None) -> np.ndarray:
    """Return which of a text column's texts are missing cells."""
    if markers is not None or values.declared:
        return values.among(["", *(markers or ())])
    missing = values.among(_MISSING, any_case=True)
    if missing.any():
        # Beside `EU` and `APAC`, `NA` is North America; and `Na` is sodium.
        others = values.chosen(~missing)
        codes = all(_CODE.fullmatch(text) and text.lower() not in BOOLEANS for text in others)
        missing &= ~values.among(["Na", "NA"] if codes and 2 in map(len, others) else ["Na"])
    return missing
