"""Rooms as arrays, in .npz shards. docs/formats.md describes the file."""

import dataclasses
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pydantic

from jaxgen.errors import InputError, require
from jaxgen.io.copies import on_disk
from jaxgen.io.documents import naming, parse, require_format
from jaxgen.io.npz import read_npz
from jaxgen.io.storage import path_of
from jaxgen.physcene.furniture.library import BUILT_IN, Library
from jaxgen.physcene.pipeline.control import Wishes
from jaxgen.physcene.pipeline.dressing.clutter import MOST_CLUTTER
from jaxgen.physcene.pipeline.finishing import Finisher, Rows, Site
from jaxgen.physcene.pipeline.homes import Homes
from jaxgen.physcene.pipeline.scenes.scene import Scene
from jaxgen.physcene.pipeline.scenes.scene_file import parse_scene, scene_document
from jaxgen.physcene.plans.plan_file import MAX_COORDINATE, MAX_SPAN

FORMAT = "jaxgen.room-arrays/1"
ROOMS_A_SHARD = 4096
MAX_BYTES = 2**30

_SETTINGS = ("seed", "guidance", "steps", "options", "small_objects", "clutter", "decorate")
# Each array's kinds of number, and its axes after the first: "s" is the slots, and "?" any size.
_ARRAYS = {
    "category": ("i", "s"), "position": ("f", "s3"), "size": ("f", "s3"), "yaw": ("f", "s"),
    "shape_code": ("f", "s?"), "design": ("i", "s"), "kept": ("b", "s"), "moved": ("f", "s"),
    "valid": ("b", ""), "draws": ("i", ""), "plan": ("i", ""), "index": ("i", ""),
    "room": ("i", ""),
}  # fmt: skip
_Count = Annotated[int, pydantic.Field(ge=0)]


class _Site(pydantic.BaseModel):
    plan: int
    room: int
    name: str
    label: _Count
    scene: dict[str, Any]
    counts: dict[str, int | None]
    pinned: tuple[str, ...]


class _Context(pydantic.BaseModel):
    seed: _Count
    guidance: str
    steps: int
    options: str
    small_objects: bool
    clutter: Annotated[int, pydantic.Field(ge=0, le=MOST_CLUTTER)] | None = None
    decorate: bool = False
    sites: list[_Site]


class Packer:
    """Makes the arrays of one batch's shards. `stems` name its plans."""

    def __init__(self, homes: Homes, stems: Sequence[str]) -> None:
        self._finisher, self._places = homes.furnisher.finisher, homes.places
        self._sites = [
            json.dumps(
                {
                    "plan": plan, "room": room, "name": stems[plan], "label": site.label,
                    "scene": scene_document(site.empty.holding(site.wishes.keep)),
                    "counts": dict(site.wishes.counts), "pinned": site.pinned,
                }
            )
            for (plan, room), site in zip(homes.places.tolist(), homes.furnisher.sites, strict=True)
        ]  # fmt: skip

    def arrays(self, parts: Iterable[Rows]) -> dict[str, np.ndarray]:
        rows, finisher = Rows(*map(np.concatenate, zip(*parts, strict=True))), self._finisher
        settings = json.dumps({name: getattr(finisher, name) for name in _SETTINGS})
        sites = ", ".join(self._sites[site] for site in np.unique(rows.plan))
        context = f'{settings[:-1]}, "sites": [{sites}]}}'
        plan, room = self._places[rows.plan].T
        return rows._replace(plan=plan)._asdict() | {
            "room": room,
            "categories": np.array(finisher.categories),
            "designs": np.array(finisher.designs),
            "context": np.frombuffer(context.encode(), np.uint8),
            "format": np.array(FORMAT),
        }


@dataclasses.dataclass(frozen=True)
class Rooms:
    """One shard. `rooms["position"]` is one of its arrays, and `rooms.scene(row)` a scene."""

    path: Path
    arrays: dict[str, np.ndarray] = dataclasses.field(repr=False)
    _sites: dict[tuple[int, int], _Site] = dataclasses.field(repr=False)
    _finisher: Finisher = dataclasses.field(repr=False)

    def __len__(self) -> int:
        return len(self.arrays["valid"])

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.arrays:
            raise KeyError(f"no array {name!r}; there are {', '.join(self.arrays)}")
        return self.arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self.arrays

    def __iter__(self) -> Iterator[Scene]:
        return map(self.scene, range(len(self)))

    def name(self, row: int) -> str:
        """What the row's sample is called as a file, such as `bedroom_0012`."""
        return f"{self._site(row).name}_{self['index'][row]:04d}"

    def _site(self, row: int) -> _Site:
        require(-len(self) <= row < len(self), f"row must be below {len(self)}, not {row}")
        return self._sites[int(self["plan"][row]), int(self["room"][row])]

    def scene(self, row: int) -> Scene:
        """The room as `--format json` has it: with its pieces and small objects, and checked."""
        stored = self._site(row)
        with naming(f"{self.path}: row {row}"):
            kept = parse_scene(stored.scene, library=self._finisher.library)
            if not isinstance(kept, Scene):
                raise InputError("its site is a house, and not a room")
            known = set(stored.pinned) <= {item.id for item in kept.objects}
            require(known and self["kept"][row].sum() <= len(stored.pinned), "kept is damaged")
            site = Site(
                kept.holding(()), stored.label, Wishes(stored.counts, kept.objects), stored.pinned
            )
            return self._finisher.scene(site, Rows(*(self[name][row] for name in Rows._fields)))


def _require_sound(arrays: dict[str, np.ndarray]) -> None:
    for name in (*_ARRAYS, "categories", "designs", "context"):
        require(name in arrays, f"it has no array {name}")
    require(arrays["category"].ndim == 2, "category must have the shape (rooms, slots)")
    count, slots = arrays["category"].shape
    for name, (kind, axes) in _ARRAYS.items():
        array, wanted = arrays[name], [count, *({"s": slots, "3": 3}.get(axis) for axis in axes)]
        fits = array.ndim == len(wanted) and all(
            w in (None, n) for w, n in zip(wanted, array.shape, strict=True)
        )
        require(fits, f"{name} has the shape {array.shape}, but category has {(count, slots)}")
        require(array.dtype.kind == kind, f"{name} can't be of the type {array.dtype}")
        require(
            bool((abs(array.astype(float)) <= MAX_COORDINATE * 100).all()),
            f"{name} holds NaN or a huge number",
        )
    used = arrays["category"] >= 0
    for name, names in (("category", "categories"), ("design", "designs")):
        require(
            arrays[names].dtype.kind == "U" and arrays[names].ndim == 1,
            f"{names} must be a list of names",
        )
        found = arrays[name][used & ~arrays["kept"] if name == "design" else used]
        require(
            bool(((found >= 0) & (found < len(arrays[names]))).all()), f"{name} is outside {names}"
        )
    sizes = arrays["size"][used]
    require(
        bool(((sizes >= 1e-4) & (sizes <= MAX_SPAN)).all()),
        f"size must lie between 0 and {MAX_SPAN} m",
    )
    require(bool((arrays["index"] >= 0).all()), "index must not be negative")


def read_rooms(path: str | Path, *, library: Library = BUILT_IN) -> Rooms:
    """Read a shard from `--format npz`, whose pieces are in `library`."""
    with naming(path):
        keys = (*_ARRAYS, "categories", "designs", "context", "format")
        arrays = read_npz(on_disk(path_of(path)), keys, max_bytes=MAX_BYTES)
        require_format({"format": str(arrays["format"])} if "format" in arrays else {}, FORMAT)
        _require_sound(arrays)
        try:
            document = json.loads(arrays["context"].tobytes())
        except (ValueError, RecursionError) as error:
            raise InputError(f"context is not JSON ({error})") from None
        with naming("context"):
            context = parse(_Context, document)
        sites = {(site.plan, site.room): site for site in context.sites}
        places = set(zip(arrays["plan"].tolist(), arrays["room"].tolist(), strict=True))
        require(places <= sites.keys(), "a row's plan is not in context")
    names = arrays["categories"].tolist(), arrays["designs"].tolist()
    finisher = Finisher(library, *names, *(getattr(context, name) for name in _SETTINGS))
    return Rooms(Path(path), {name: arrays[name] for name in keys}, sites, finisher)
