"""What OMOMO's and CHOIS's files have in common: pickled records, each a clip or a part of one."""

import collections
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgen.errors import InputError, Notify, require
from jaxgen.io.pickles import read_pickle
from jaxgen.rog.body.motion import Capture, Motion
from jaxgen.rog.datasets.readers import poses
from jaxgen.rog.datasets.readers.sentences import read_sentences
from jaxgen.rog.datasets.readers.sources import CLIP_NAME, notify_skipped

Record = Mapping[str, Any]
Convert = Callable[[Sequence[Record], str, str], dict[int, Motion]]
"""From a clip's records, object and sentence: each unbroken stretch of it, by its first frame."""

TWO_PARTS = ("mop", "vacuum")


def field(record: Record, key: str, *shapes: tuple[int | str, ...]) -> np.ndarray:
    require(key in record, f"{key} is missing")
    return poses.numbers(key, record[key], *shapes)


def _by_clip(path: Path) -> dict[str, list[Record]]:
    content = read_pickle(path)
    if isinstance(content, dict):
        content = [content] if "seq_name" in content else list(content.values())
    expected = f"{path}: expected records with a seq_name such as 'sub10_largebox_000'"
    require(isinstance(content, list) and bool(content), expected)
    clips = collections.defaultdict(list)
    for record in content:
        name = record.get("seq_name") if isinstance(record, dict) else None
        require(isinstance(name, str) and bool(CLIP_NAME.fullmatch(name)), expected)
        clips[str(name)].append(record)
    return clips


def read_records(
    source: Path, files: Sequence[Path], paths: Sequence[Path], convert: Convert, notify: Notify
) -> list[Capture]:
    """The clips in `paths`, in the order of their names. Of two with one name, the first counts.

    A faulty clip is skipped with a notice, as nobody can take one out of a file of thousands.
    """
    sentences = read_sentences(source, files)
    captures: list[Capture] = []
    seen: set[str] = set()
    jointed, wordless, faulty = [], [], []
    for path in paths:
        clips = _by_clip(path)
        for name in sorted(clips.keys() - seen):
            subject, thing, _ = name.split("_")
            if thing in TWO_PARTS:
                jointed.append(name)
            elif name not in sentences:
                wordless.append(name)
            else:
                try:
                    stretches = convert(clips.pop(name), thing, sentences[name])
                except InputError as error:
                    faulty.append(f"{path}: {name}: {error}")
                    continue
                seen.add(name)
                for start, motion in stretches.items():
                    label = f"{name}@{start}" if start else name
                    captures.append(Capture(label, subject, thing, motion))
    nothing = f"{source}: none of its clips has both a sentence and an object in one piece"
    require(bool(captures), faulty[0] if faulty else nothing)
    notify_skipped(notify, set(jointed), "whose object has two moving parts")
    notify_skipped(notify, set(wordless), "with no sentence")
    notify_skipped(notify, faulty, "that can't be used")
    return sorted(captures, key=lambda capture: capture.name)
