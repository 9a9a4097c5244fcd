"""Scenes as JSON. docs/formats.md describes the file."""

import collections
import dataclasses
import json
from pathlib import Path
from typing import Annotated, Any

import pydantic

from jaxgen.errors import require
from jaxgen.io import atomic
from jaxgen.io.documents import naming, parse, read_json, require_format
from jaxgen.io.units import metres_in
from jaxgen.physcene.names import snake_case
from jaxgen.physcene.plan_file import (
    MAX_COORDINATE,
    MAX_SPAN,
    Number,
    parse_plan,
    plan_document,
)
from jaxgen.physcene.scene import Sampling, Scene, SceneObject

FORMAT = "jaxgen.scene/1"
MAX_OBJECTS = 2000

_Extent = Annotated[Number, pydantic.Field(gt=0, le=MAX_SPAN)]
_Coordinate = Annotated[Number, pydantic.Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]


class _Object(pydantic.BaseModel):
    id: str
    category: str
    position: tuple[_Coordinate, _Coordinate, _Coordinate]
    size: tuple[_Extent, _Extent, _Extent]
    yaw: Number
    on: str | None = None
    shape_code: tuple[Number, ...] = ()


class _Scene(pydantic.BaseModel):
    format: str
    plan: Any
    objects: Annotated[list[_Object], pydantic.Field(fail_fast=True)]
    room: str | None = None
    seed: int | None = None
    valid: bool | None = None
    sampling: Sampling | None = None


def read_scene(path: str | Path) -> Scene:
    """Read a scene file. Its `valid` is only what the file says: `check_scene` is the judge."""
    with naming(path):
        document = read_json(Path(path))
        is_plan = isinstance(document, dict) and ("outline" in document or "rooms" in document)
        require(not is_plan, "this is a plan, not a scene; `jaxgen physcene sample` furnishes it")
        require_format(document, FORMAT)
        scene = parse(_Scene, document)
        count = len(scene.objects)
        require(count <= MAX_OBJECTS, f"it has {count} objects, over the limit of {MAX_OBJECTS}")
        ids = collections.Counter(item.id for item in scene.objects)
        for item in scene.objects:
            require(ids[item.id] == 1, f"two objects have the id {item.id!r}")
            supported = item.on is None or (item.on in ids and item.on != item.id)
            require(supported, f"{item.id!r} is on {item.on!r}, which is no other object's id")
        with naming("plan"):
            plan = None if scene.plan is None else parse_plan(scene.plan)
            in_metres = plan is None or metres_in(scene.plan.get("units") or "m") == 1
            require(in_metres, 'a scene is in metres throughout, so "units" must be "m"')
    objects = tuple(
        dataclasses.replace(SceneObject(**dict(item)), category=snake_case(item.category))
        for item in scene.objects
    )
    room = scene.room if plan is None else plan.room
    return Scene(plan, objects, room, scene.seed, scene.valid, scene.sampling)


def write_scene(path: str | Path, scene: Scene) -> None:
    """Write a scene file atomically, with one object a line."""
    head = {
        "format": FORMAT,
        "plan": scene.plan and plan_document(scene.plan),
        "room": None if scene.plan else scene.room,
        "seed": scene.seed,
        "valid": scene.valid,
        "sampling": scene.sampling and dataclasses.asdict(scene.sampling),
    }
    fields = "".join(
        f' "{key}": {json.dumps(value)},\n'
        for key, value in head.items()
        if value is not None or key == "plan"
    )
    objects = ",".join(
        "\n  "
        + json.dumps({key: value for key, value in vars(item).items() if value not in (None, ())})
        for item in scene.objects
    )
    atomic.write_bytes(Path(path), f'{{\n{fields} "objects": [{objects}\n ]\n}}\n'.encode())
