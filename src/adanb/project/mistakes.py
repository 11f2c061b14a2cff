"""A mistake in `params.yaml`, as one line that names its key."""

from typing import Any

from pydantic import ValidationError


def first_mistake(error: ValidationError, given: Any) -> str:
    """Name the key, and say what it takes. A value that fits no option fails once for each."""
    mistakes = [(_key_of(mistake, given), mistake) for mistake in error.errors()]
    key, first = mistakes[0]
    messages = dict.fromkeys(mistake["msg"] for place, mistake in mistakes if place == key)
    problem = ", or ".join(messages).replace(", or Input should be", ", or")
    problem = problem.replace("Input should", "should").replace("Value error, ", "")
    if first["type"] == "missing":
        problem = "is missing"
    elif first["type"] != "value_error":
        problem += f", not {first['input']!r}"
    return (f"{key}: " if key else "") + problem + ("" if problem.endswith(("?", ".")) else ".")


def _key_of(mistake: Any, given: Any) -> str:
    """Return the dotted key, without the names that pydantic adds for a type's options."""
    keys = []
    for key in mistake["loc"]:
        if isinstance(given, list):
            given = dict(enumerate(given))
        if isinstance(given, dict) and key in given:
            keys.append(key)
            given = given[key]
    if mistake["type"] == "missing":
        keys.append(mistake["loc"][-1])
    return ".".join(map(str, keys))
