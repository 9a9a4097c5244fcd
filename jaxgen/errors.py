"""The error that stands for a mistake in what the user gave."""


class InputError(ValueError):
    """A file, option or value that can't be used. The message names it, and the cause."""


def require(condition: bool, message: str) -> None:
    """Raise `InputError(message)` unless `condition` holds."""
    if not condition:
        raise InputError(message)
