"""Parts of messages."""

from collections.abc import Iterable


def quoted(texts: Iterable[str], most: int = 5) -> str:
    shown = [repr(text if len(text) <= 60 else text[:57] + "...") for text in texts]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" * (len(shown) > most))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
