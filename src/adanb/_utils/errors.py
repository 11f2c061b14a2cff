"""The one error that commands and stages show as a line, with no traceback."""


class InputError(ValueError):
    """A file, setting or argument that the user can put right. The message says how."""
