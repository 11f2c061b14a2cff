"""Fonts for labels in scripts that matplotlib's own font lacks."""

from collections.abc import Iterator
from contextlib import suppress

from matplotlib.font_manager import findfont, findSystemFonts, fontManager, get_font

_DEFAULT = "DejaVu Sans"


def families_for(text: str) -> tuple[list[str], str]:
    """Return the font families that it takes to draw `text`, and the characters that none has."""
    families, lacking = [_DEFAULT], _lacking(findfont(_DEFAULT), set(filter(str.isprintable, text)))
    for path in _installed_fonts() if lacking else ():
        with suppress(OSError, RuntimeError):  # unreadable, or bitmaps that cannot be scaled
            if (still := _lacking(path, lacking)) != lacking:
                fontManager.addfont(path)  # matplotlib's own list dates from its first run
                families, lacking = [*families, get_font(path).family_name], still
        if not lacking:
            break
    return families, "".join(sorted(lacking))


def _installed_fonts() -> Iterator[str]:
    """Plain sans-serif faces come first. The last-resort font draws boxes for everything."""
    paths = (path for path in findSystemFonts() if "lastresort" not in path.lower())
    yield from sorted(paths, key=lambda path: ("Sans" not in path, "Regular" not in path, path))


def _lacking(path: str, characters: set[str]) -> set[str]:
    font = get_font(path)
    return {character for character in characters if not font.get_char_index(ord(character))}
