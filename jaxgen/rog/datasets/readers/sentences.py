"""OMOMO's sentences: one JSON file a clip, loose or in a zip, or the text column of an index."""

import csv
import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from jaxgen.errors import InputError, require
from jaxgen.io.documents import naming, read_bytes
from jaxgen.rog.datasets.readers.sources import CLIP_NAME

ARCHIVE = "omomo_text_anno.zip"
MAX_BYTES = 2**16


def _is_annotation(path: PurePosixPath | Path) -> bool:
    return path.suffix == ".json" and bool(CLIP_NAME.fullmatch(path.stem))


def _sentence(name: str, content: bytes) -> tuple[str, str]:
    try:
        text = json.loads(content)[name]
    except (KeyError, TypeError, ValueError, RecursionError):
        text = None
    require(isinstance(text, str), f'expected the JSON {{"{name}": "a sentence"}}')
    return name, text


def _from_archive(path: Path) -> Iterator[tuple[str, str]]:
    try:
        with zipfile.ZipFile(path) as archive:
            for member in map(PurePosixPath, archive.namelist()):
                if _is_annotation(member):
                    with naming(member), archive.open(str(member)) as file:
                        yield _sentence(member.stem, file.read(MAX_BYTES))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"the zip is damaged or cut short ({error})") from None


def _from_index(path: Path) -> list[tuple[str, str]]:
    try:
        rows = list(csv.DictReader(io.StringIO(read_bytes(path).decode("utf-8-sig"))))
    except (csv.Error, UnicodeDecodeError) as error:
        raise InputError(f"not a CSV file in UTF-8 ({error})") from None
    return [(row["name"], row["text"]) for row in rows if row.get("name") and row.get("text")]


def read_sentences(source: Path, files: Sequence[Path]) -> dict[str, str]:
    """Each clip's sentence by the clip's name, from those of `files` that hold any."""
    sentences: dict[str, str] = {}
    for path in files:
        with naming(path):
            if path.name == "index.csv":
                sentences.update(_from_index(path))
            elif path.suffix == ".zip" and path.name.startswith("omomo_text"):
                sentences.update(_from_archive(path))
            elif _is_annotation(path):
                sentences.update([_sentence(path.stem, read_bytes(path))])
    sentences = {name: text.strip() for name, text in sentences.items() if text.strip()}
    advice = f"add {ARCHIVE} from lijiaman/omomo_release"
    require(bool(sentences), f"{source}: found no sentences under it; {advice}")
    return sentences
