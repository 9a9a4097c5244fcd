"""Open a DXF. A large one is first thinned to what a plan needs, since parsing is slow."""

import collections
import io
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import ezdxf.recover
from ezdxf.document import Drawing
from ezdxf.lldxf.tagger import binary_tags_loader

from jaxgen.errors import require
from jaxgen.io.documents import read_bytes
from jaxgen.physcene.plans.findings import listed
from jaxgen.physcene.plans.words import role_of

MAX_BYTES, MAX_BINARY_BYTES, MAX_RECORDS = 2**25, 2**21, 200_000
MAX_TAGS = 150_000
"""Of what is left after thinning. A line takes about 12."""

# A tag is two lines, a number and a value. Only a record's first has a word after a lone 0.
_RECORD = re.compile(rb"\n[ \t]*0[ \t]*\n(?=3?[A-Z])")
_LAYER, _NAME = (
    re.compile(rb"[^\n]*\n(?:[^\n]*\n[^\n]*\n){0,24}?[ \t]*%d[ \t]*\n([^\n]*)" % code)
    for code in (8, 2)
)
_SHAPES = {b"LINE", b"LWPOLYLINE", b"POLYLINE", b"ARC", b"CIRCLE", b"ELLIPSE", b"SPLINE", b"MLINE"}
_FILLS = {b"HATCH", b"MPOLYGON", b"SOLID", b"TRACE"}
_NEEDED = {b"SECTION", b"ENDSEC", b"EOF", b"BLOCK", b"ENDBLK", b"INSERT", b"TEXT", b"MTEXT"}
_FOLLOWERS = {b"VERTEX", b"ATTRIB", b"SEQEND"}


class Opened(NamedTuple):
    """A drawing, its $INSUNITS or else 0, and the layers that thinning emptied."""

    document: Drawing
    units: int
    thinned: list[str]


def _value(pattern: re.Pattern[bytes], record: bytes) -> str:
    found = pattern.match(record)
    return found[1].strip().decode(errors="replace") if found else ""


def _ranks(records: list[bytes], walls: Collection[str]) -> list[tuple[int, str]]:
    """For each record, its layer and how soon it may go, from 0 for never to 3 for first."""
    ranks, section, block, rank = [], "", "", (0, "")
    dictionaries = 0  # The first few lead to the styles. The rest belong to single entities.
    for record in records:
        kind = record[: record.find(b"\n")].strip() if b"\n" in record else record.strip()
        section = _value(_NAME, record) if kind == b"SECTION" else section
        block = _value(_NAME, record) if kind == b"BLOCK" else "" if kind == b"ENDBLK" else block
        dictionaries += kind == b"DICTIONARY"
        if kind in _FOLLOWERS:
            pass
        elif (
            (kind == b"DICTIONARY" and dictionaries <= 100)
            or kind in _NEEDED
            or section in ("HEADER", "TABLES")
            or kind == b"MLINESTYLE"
        ):
            rank = 0, ""
        elif kind not in _SHAPES and kind not in _FILLS:
            rank = 3, ""
        else:
            role = role_of(layer := _value(_LAYER, record)) or role_of(block)
            if layer.casefold() in walls or role in ("door", "window", "opening"):
                rank = 0, layer
            elif role in ("note", "clutter") or (kind in _FILLS and role is None and not block):
                rank = 2, layer
            else:
                rank = int(not (block and layer == "0") and (bool(walls) or role is None)), layer
        ranks.append(rank)
    return ranks


def _thinned(text: bytes, walls: Collection[str]) -> tuple[bytes, list[str]]:
    """First goes what is never read, then furniture and notes, and then unnamed layers."""
    head, *records = _RECORD.split(b"\n" + text, MAX_RECORDS + 1)
    require(len(records) <= MAX_RECORDS, f"it has over the limit of {MAX_RECORDS} entities")
    ranks, tags = _ranks(records, walls), collections.Counter[tuple[int, str]]()
    for rank, record in zip(ranks, records, strict=True):
        tags[rank] += record.count(b"\n") // 2 + 1
    named = walls or any(role_of(layer) in ("wall", "room") for _, layer in tags)
    gone, left = set(), tags.total()
    for rank in sorted(tags, key=lambda rank: (-rank[0], -tags[rank])):
        if rank[0] == 3 or (left > MAX_TAGS and rank[0] > (0 if named else 1)):
            gone.add(rank)
            left -= tags[rank]
    largest = listed(rank[1] for rank, _ in tags.most_common(5) if rank[1] and rank not in gone)
    problem = f"what may be its plan takes {left} tags, over the limit of {MAX_TAGS}"
    require(left <= MAX_TAGS, f"{problem}; export it with less on its largest layers ({largest})")
    kept = (record for rank, record in zip(ranks, records, strict=True) if rank not in gone)
    return b"\n0\n".join([head, *kept])[1:], [layer for _, layer in sorted(gone) if layer]


def load(path: Path, walls: Collection[str] = ()) -> Opened:
    """Open a text or binary DXF. `walls` are layers, in lower case, that must be kept."""
    content, thinned = read_bytes(path, max_bytes=MAX_BYTES), list[str]()
    require(not content.startswith(b"AC10"), "this is a DWG file; export it as DXF")
    require(b"SECTION" in content, "not a DXF file")
    require(b"EOF" in content[-1024:], "the DXF is cut short; export it again")
    if content.startswith(b"AutoCAD Binary DXF"):
        limit = f"over the limit of {MAX_BINARY_BYTES >> 20} MiB"
        require(len(content) <= MAX_BINARY_BYTES, f"a binary DXF is {limit}; save it as text")
        document = Drawing.load(binary_tags_loader(content))
    else:
        text = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if text.count(b"\n") > 2 * MAX_TAGS:
            text, thinned = _thinned(text, walls)
        text = b"\n".join(line.rstrip() for line in text.split(b"\n"))  # Some pad their lines.
        document = ezdxf.recover.read(io.BytesIO(text))[0]
    # ezdxf gives a file with no header one of its own, in metres.
    units = document.header.get("$INSUNITS", 0) if b"$INSUNITS" in content else 0
    return Opened(document, units, thinned)
