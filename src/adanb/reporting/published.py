"""Tables 1 and 3 to 6 of Ahammed, Harangi and Hajdu (CEUR-WS Vol-2874, 2021), as published."""

from typing import NamedTuple


class Row(NamedTuple):
    accuracy: float  # percent
    error_rate: float  # percent
    precision: float
    f1: float
    sensitivity: float
    specificity: float


class Published(NamedTuple):
    table: int
    attributes: int
    attribute_types: str
    rows: int
    classes: int
    scores: dict[str, Row]


PUBLISHED = {
    "adult": Published(
        3, 14, "Categorical, Integer", 48_842, 2,
        {
            "adaboost": Row(87.65, 12.35, 0.87, 0.88, 0.68, 0.94),
            "nb": Row(79.99, 20.00, 0.78, 0.77, 0.31, 0.95),
            "ada_nb": Row(86.39, 13.60, 0.85, 0.85, 0.45, 0.96),
            "nb_ada": Row(94.14, 5.86, 0.96, 0.95, 0.99, 0.94),
        },
    ),
    "covertype": Published(
        4, 54, "Categorical, Integer", 581_012, 7,
        {
            "adaboost": Row(44.29, 55.70, 0.59, 0.48, 0.52, 0.79),
            "nb": Row(45.31, 54.69, 0.64, 0.41, 0.21, 0.96),
            "ada_nb": Row(45.76, 54.24, 0.65, 0.42, 0.22, 0.95),
            "nb_ada": Row(44.29, 55.70, 0.59, 0.48, 0.52, 0.79),
        },
    ),
    "dota2": Published(
        5, 116, "Integer, Real", 102_944, 2,
        {
            "adaboost": Row(58.82, 41.18, 0.59, 0.59, 0.66, 0.51),
            "nb": Row(55.61, 44.39, 0.56, 0.56, 0.59, 0.52),
            "ada_nb": Row(73.41, 26.59, 0.73, 0.73, 0.81, 0.63),
            "nb_ada": Row(76.19, 23.81, 0.76, 0.76, 0.81, 0.69),
        },
    ),
    "isolet": Published(
        6, 617, "Real", 7_797, 26,
        {
            "adaboost": Row(28.89, 71.10, 0.30, 0.22, 1.00, 0.00),
            "nb": Row(81.46, 18.54, 0.85, 0.81, 0.88, 1.00),
            "ada_nb": Row(83.55, 16.45, 0.87, 0.83, 0.88, 1.00),
            "nb_ada": Row(31.19, 68.81, 0.33, 0.24, 1.00, 0.00),
        },
    ),
}  # fmt: skip
