"""The public data sets that the `download` stage can fetch, and how each becomes one CSV table."""

from collections.abc import Callable
from dataclasses import dataclass

UCI = "https://archive.ics.uci.edu/static/public"


@dataclass(frozen=True)
class Archive:
    """A zip file at the UCI Machine Learning Repository. All four are CC BY 4.0.

    Checksums are SHA-256 and of unpacked contents, so a repacked archive passes too.
    """

    number: int
    name: str
    members: dict[str, str]  # name: checksum, in the order of the table's rows
    columns: list[str]
    table_checksum: str
    tidy: Callable[[bytes], bytes] = bytes


def _tidy(rows: bytes) -> bytes:
    """Drop the space after each comma, and the full stop that ends a line."""
    return rows.replace(b", ", b",").replace(b".\n", b"\n")


def _numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}_{number}" for number in range(1, count + 1)]


ARCHIVES = {
    # Becker and Kohavi, doi:10.24432/C5XW20
    "adult": Archive(
        2,
        "adult.zip",
        {
            "adult.data": "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d",
            "adult.test": "a2a9044bc167a35b2361efbabec64e89d69ce82d9790d2980119aac5fd7e9c05",
        },
        [
            *("age", "workclass", "fnlwgt", "education", "education_num", "marital_status"),
            *("occupation", "relationship", "race", "sex", "capital_gain", "capital_loss"),
            *("hours_per_week", "native_country", "income"),
        ],
        "6f519c67ccd70e0c9d4f616b15d338aa6e44b336a20962f5010fb01bee0d12d4",
        lambda rows: _tidy(rows.removeprefix(b"|1x3 Cross validator\n")),
    ),
    # Blackard, Colorado State University, doi:10.24432/C50K5N
    "covertype": Archive(
        31,
        "covertype.zip",
        {"covtype.data.gz": "0a9371cef7c964b5475d6053cc3e0894a5aa6f65ad1ed3ecb01c45aa96217945"},
        [
            *("elevation", "aspect", "slope", "distance_to_water", "height_above_water"),
            *("distance_to_road", "shade_9am", "shade_noon", "shade_3pm", "distance_to_fire"),
            *_numbered("wilderness", 4),
            *_numbered("soil", 40),
            "cover_type",
        ],
        "8972b035f80ca0a5b2d4bcd0bfcd56a2b24e26063f60a754cadf4fb53fce59b3",
    ),
    # Tridgell, doi:10.24432/C5W593
    "dota2": Archive(
        367,
        "dota2+games+results.zip",
        {
            "dota2Train.csv": "16823bf0ad99b4931e94809268807ef398edb7b1288b12b384aeddbee3d9ebda",
            "dota2Test.csv": "bcc9ce564421db7340b1464dedd2691bb18af06613726ff72d142ffc2ee2aff9",
        },
        ["winner", "cluster", "game_mode", "game_type", *_numbered("hero", 113)],
        "fba88947ba0191040314167f675ddaaf9de04d6f7cdb710cbfa2de2b1ec4e492",
    ),
    # Cole and Fanty, doi:10.24432/C51G69
    "isolet": Archive(
        54,
        "isolet.zip",
        {
            "isolet1+2+3+4.data.Z": (
                "aa935cc98ec22ee689aa5b2ddf1fdce074692f7016f0255f0982df133ccbab38"
            ),
            "isolet5.data.Z": "d3409bb424f2bf9a68d0d07d4824b1d776b430d2e49c1207f00502a9e2f2a899",
        },
        [*_numbered("feature", 617), "letter"],
        "4a31f43e8e29f1fd8f3f4f999cba9c69a53751a298fa491092e5fa20d3c5cd28",
        _tidy,
    ),
}

# Real data sets that come with scikit-learn, so they need no network.
BUNDLED = ("breast_cancer", "digits", "wine")
