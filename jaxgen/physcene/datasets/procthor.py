"""ProcTHOR houses (Deitke et al. 2022) as scenes.

ProcTHOR is Unity's: y up and left-handed, with yaw in degrees clockwise from +z. Exchanging y and z
gives our frame. Only what stands on the floor is read.
"""

import gzip
import hashlib
import json
import math
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import shapely

from jaxgen.errors import InputError, require
from jaxgen.io.documents import naming, read_json
from jaxgen.physcene.furniture.names import snake_case
from jaxgen.physcene.pipeline.scenes.scene import ON_FLOOR, Scene, SceneObject, numbered
from jaxgen.physcene.plans.plan_file import parse_plan

SOURCE = "ProcTHOR"
DATABASE = "asset-database.json"

T = TypeVar("T")
Assets = dict[str, tuple[str, tuple[float, float, float]]]


def _read_assets(path: Path) -> Assets:
    with naming(path):
        database = read_json(path)
        try:
            boxes = ((k, a["assetId"], a["boundingBox"]) for k in database for a in database[k])
            return {name: (snake_case(k), (b["z"], b["x"], b["y"])) for k, name, b in boxes}
        except (AttributeError, KeyError, TypeError) as error:
            raise InputError(f"not ProcTHOR's asset database ({error!r})") from None


def _openings(house: dict[str, Any], kind: str, room: str) -> Iterator[dict[str, Any]]:
    walls = {wall["id"]: wall["polygon"] for wall in house["walls"]}
    for opening in house.get(kind) or []:
        if room in (opening["room0"], opening["room1"]):
            start, end = (np.array([p["x"], p["z"]]) for p in walls[opening["wall0"]][:2])
            tangent = (end - start) / np.hypot(*(end - start))
            low, high = opening["holePolygon"]
            ends = {"from": start + low["x"] * tangent, "to": start + high["x"] * tangent}
            yield ends | ({"sill": max(low["y"], 0)} if kind == "windows" else {})


def _standing(house: dict[str, Any], assets: Assets) -> Iterator[tuple[Any, ...]]:
    for item in house["objects"]:
        require(item["assetId"] in assets, f"{item['assetId']!r} is not in {DATABASE}")
        (category, size), centre = assets[item["assetId"]], item["position"]
        if centre["y"] - size[2] / 2 < ON_FLOOR:
            yaw = math.remainder(math.radians(90 - item["rotation"]["y"]), math.tau)
            yield category, (centre["x"], centre["z"], size[2] / 2), size, yaw


def _rooms(house: dict[str, Any], assets: Assets) -> Iterator[Scene]:
    standing = list(_standing(house, assets))
    for room in house["rooms"]:
        outline = [(point["x"], point["z"]) for point in room["floorPolygon"]]
        openings = {key: list(_openings(house, key, room["id"])) for key in ("doors", "windows")}
        plan = parse_plan({"room": room["roomType"], "outline": outline, **openings})
        inside = [item for item in standing if shapely.contains_xy(plan.polygon, *item[1][:2])]
        ids = numbered(item[0] for item in inside)
        if inside:
            objects = (SceneObject(name, *item) for name, item in zip(ids, inside, strict=True))
            yield Scene(plan, tuple(objects), plan.room)


def _lines(path: Path) -> Iterator[bytes]:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            yield from file
    except (EOFError, zlib.error) as error:
        raise InputError(f"the file is damaged or cut short ({error})") from None


def each_house(
    source: Path, read: Callable[[dict[str, Any], Assets], Iterable[T]]
) -> dict[str, list[T]]:
    """What `read` finds in every house under `source`, by a hash of the house's content."""
    require(source.is_dir(), f"{source}: no such folder")
    files = sorted([*source.rglob("*.jsonl.gz"), *source.rglob("*.jsonl")])
    files = [path for path in files if not path.name.startswith(".")]  # macOS's ._ companions
    databases = sorted(source.rglob(DATABASE))
    require(bool(files), f"{source}: found no ProcTHOR houses (*.jsonl.gz or *.jsonl) under it")
    require(bool(databases), f"{source}: found no {DATABASE} under it (see allenai/procthor)")
    assets = _read_assets(databases[0])

    houses = {}
    for path in files:
        with naming(path):
            for number, line in enumerate(_lines(path), start=1):
                if not line.strip():
                    continue
                try:
                    house = json.loads(line)
                    content = json.dumps([house["rooms"], house["objects"]], sort_keys=True)
                    name = hashlib.sha256(content.encode()).hexdigest()[:16]
                    houses[name] = list(read(house, assets))
                except InputError as error:
                    raise InputError(f"line {number}: {error}") from None
                except (KeyError, TypeError, ValueError, RecursionError) as error:
                    raise InputError(f"line {number} is not a ProcTHOR house ({error!r})") from None
    return houses


def read_houses(source: Path) -> dict[str, list[Scene]]:
    """The furnished rooms of every house under `source`."""
    houses = each_house(source, _rooms)
    require(any(houses.values()), f"{source}: its houses hold no furnished room")
    return houses
