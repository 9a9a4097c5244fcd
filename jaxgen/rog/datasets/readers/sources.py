"""The names of clips, and telling the user which were left out."""

import re
from collections.abc import Collection

from jaxgen.errors import Notify

CLIP_NAME = re.compile(r"(?P<subject>sub\d+)_(?P<object>[A-Za-z]+)_\d+")
"""OMOMO's name for a clip, which InterMimic and CHOIS keep."""


def notify_skipped(notify: Notify, names: Collection[str], reason: str) -> None:
    """One notice for all the clips left out for one reason; none if there are none."""
    if names:
        count = "1 clip" if len(names) == 1 else f"{len(names)} clips"
        notify(f"skipped {count} {reason}, such as {min(names)}")
