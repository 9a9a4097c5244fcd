"""Scenes as MJCF, for MuJoCo and MJX. docs/physcene/simulation.md lists what the file holds."""

import functools
import itertools
from pathlib import Path
from typing import Any, Literal
from xml.etree.ElementTree import Element

import numpy as np

from jaxgen.errors import require
from jaxgen.io import atomic
from jaxgen.physcene.export.staging.colliders import as_boxes, near_pairs
from jaxgen.physcene.export.staging.decor import CEILING, Sheet
from jaxgen.physcene.export.staging.markup import JOINT_DAMPING, JOINT_FRICTION, add, xml_of
from jaxgen.physcene.export.staging.own_meshes import File, shown_parts, write_files
from jaxgen.physcene.export.staging.stage import START, Body, Stage, bodies_of, stage_of
from jaxgen.physcene.furniture.meshing import hull_of
from jaxgen.physcene.furniture.patterns import PATTERNS, tint_of
from jaxgen.physcene.furniture.piece import UNTURNED, Finish, Shape, Vector
from jaxgen.physcene.pipeline.scenes.house import HouseScene
from jaxgen.physcene.pipeline.scenes.scene import Scene, SceneObject

Loose = Literal["all", "furniture", "none"]

_PREFIX = "jaxgen"
_VISUAL, _COLLIDER = f"{_PREFIX}_visual", f"{_PREFIX}_collider"
_NEAR, _FAR = 0.01, 200.0  # Metres from a camera to its clipping planes.
_ROBOT_PAIRS, _ROBOT_CONTACTS = 400, 48  # What MJX keeps free for a robot.
_BODY_CONTACTS = 10
_MOST_LIGHTS = 7  # OpenGL has eight, of which the headlight is one.


class Mjcf(str):
    """The XML. `assets` has the files of your own pieces, for `MjModel.from_xml_string`."""

    assets: dict[str, bytes]


@functools.lru_cache(maxsize=1024)
def _quaternion(turn: Vector) -> np.ndarray | None:
    """As wxyz, which is MuJoCo's order."""
    from scipy.spatial.transform import Rotation  # Slow to import, and most runs write no MJCF.

    return None if turn == UNTURNED else np.roll(Rotation.from_euler("xyz", turn).as_quat(), 1)


def _numbers(values: np.ndarray) -> str:
    return " ".join(map(str, values.round(4).ravel().tolist()))


class _Assets:
    """Textures, materials and meshes. Each is added once, under a prefixed name."""

    def __init__(self, element: Element) -> None:
        self._element, self._names, self.files = element, dict[Any, str](), list[File]()

    def _named(self, tag: str, key: Any, **attributes: Any) -> str:
        if (tag, key) not in self._names:
            self._names[tag, key] = name = f"{_PREFIX}_{tag}_{len(self._names)}"
            add(self._element, tag, name=name, **attributes)
        return self._names[tag, key]

    def material(self, finish: Finish, *, mapped: bool = False) -> str:
        """A mesh that is `mapped` has texture coordinates. Other shapes are wrapped by size."""
        looks: dict[str, Any] = {"specular": 0.25, "shininess": 0.3}
        if name := finish.pattern:
            pixels, share, shade, span = PATTERNS[name]
            # A flat texture is drawn out down a shape's sides, which suits only wood.
            kind = "2d" if mapped or name == "wood" else "cube"
            specks = {"mark": "random", "random": share, "markrgb": (shade,) * 3}
            white = {"builtin": "flat", "rgb1": (1, 1, 1), "rgb2": (1, 1, 1)}
            size = {"width": pixels, "height": pixels}
            texture = self._named("texture", (name, kind), type=kind, **white, **specks, **size)
            looks = {"texture": texture, "specular": 0.1 * (name in ("wood", "stone"))}
            if kind == "2d" and not mapped:
                looks |= {"texuniform": "true", "texrepeat": np.divide(2, span[::-1])}
        looks |= {"emission": 0.35} if finish is CEILING else {}  # No lamp shines up at it.
        rgba = np.round(tint_of(finish.rgba, name), 3)
        return self._named("material", (finish._replace(density=0), mapped), rgba=rgba, **looks)

    def hull(self, shape: Shape) -> str:
        """A shape with soft edges or a taper, as it shows."""
        key = shape.kind, shape.size, shape.soft, shape.taper, (name := shape.finish.pattern)
        if ("mesh", key) not in self._names:
            points, faces = hull_of(shape)
            # Seen from a slant, no face of a box is edge on.
            uv = _numbers((points[:, :2] + points[:, 2:]) / PATTERNS[name].span) if name else None
            tables = {"vertex": _numbers(points), "face": _numbers(faces), "texcoord": uv}
            self._named("mesh", key, **tables, inertia="shell")
        return self._names["mesh", key]

    def sheet(self, sheet: Sheet) -> str:
        corners = np.concatenate([sheet.triangles, sheet.uv], axis=2).reshape(-1, 5).round(4)
        points, faces = np.unique(corners, return_inverse=True, axis=0)
        points = np.resize(points, (max(len(points), 4), 5))  # MuJoCo takes no fewer.
        tables = {"vertex": points[:, :3], "face": faces, "texcoord": points[:, 3:]}
        numbers = {key: _numbers(rows) for key, rows in tables.items()}
        return self._named("mesh", len(self._names), **numbers, inertia="shell")

    def own(self, shape: Shape) -> list[dict[str, str]]:
        """The mesh and the material of each part of a user's own mesh."""
        assert shape.mesh is not None
        parts = []
        for obj, png, rgba in shown_parts(shape.mesh):
            self.files += filter(None, (obj, png))
            mesh = self._named(
                "mesh", (obj.name, shape.size), file=obj.name, scale=shape.size, inertia="shell"
            )
            texture = png and self._named("texture", png.name, type="2d", file=png.name)
            rgba = rgba or shape.finish.rgba
            material = self._named(
                "material", (texture, rgba), texture=texture, rgba=np.round(rgba, 3), specular=0.1
            )
            parts.append({"mesh": mesh, "material": material})
        return parts


class _Writer:
    def __init__(self, stage: Stage, *, mjx: bool, loose: Loose) -> None:
        self.root, self._mjx, self._loose = Element("mujoco", model=_PREFIX), mjx, loose
        self._header(stage)
        self.assets = _Assets(library := add(self.root, "asset"))
        sky = {"builtin": "gradient", "rgb1": (0.6, 0.76, 0.93), "rgb2": (0.95, 0.95, 0.92)}
        add(library, "texture", name=f"{_PREFIX}_sky", type="skybox", **sky, width=32, height=192)
        self._world, self._exclusions = add(self.root, "worldbody"), list[tuple[str, str]]()
        self._colliders, self._free = list[tuple[float, ...]](), 0
        self._room(stage)
        for number, item in enumerate(stage.objects, 1):
            self._object(item, number)
        if mjx:
            self._for_mjx()

    def _header(self, stage: Stage) -> None:
        root, (x0, y0, x1, y1) = self.root, stage.bounds
        add(root, "compiler", angle="radian", autolimits="true")
        add(
            add(root, "option", timestep=0.002, integrator="implicitfast"),
            "flag",
            multiccd="enable",
        )
        # The clipping planes are shares of the extent, which a robot far away would change.
        extent = max(x1 - x0, y1 - y0, 3)
        add(root, "statistic", extent=extent, center=((x0 + x1) / 2, (y0 + y1) / 2, 1))
        visual = add(root, "visual")
        add(
            visual,
            "headlight",
            ambient=(0.5, 0.5, 0.5),
            diffuse=(0.25, 0.25, 0.25),
            specular=(0, 0, 0),
        )
        add(visual, "map", znear=_NEAR / extent, zfar=max(_FAR / extent, 5))
        ours = add(add(root, "default"), "default", class_=_PREFIX)
        add(ours, "joint", damping=JOINT_DAMPING, frictionloss=JOINT_FRICTION, armature=0.01)
        add(ours, "site", size=0.015, rgba=(0.1, 0.8, 0.2, 1), group=4)
        # Stated, so that the defaults of an included robot don't reach them.
        meet = {"contype": int(self._loose != "none"), "conaffinity": 1}
        add(ours, "geom", **meet, condim=3, group=0, rgba=(0.5, 0.5, 0.5, 1))
        add(add(ours, "default", class_=_VISUAL), "geom", contype=0, conaffinity=0, group=2)
        add(add(ours, "default", class_=_COLLIDER), "geom", group=3)

    def _geoms(
        self, parent: Element, shape: Shape, origin: np.ndarray, name: str | None = None
    ) -> list[Shape]:
        """Add a shape as it shows and as it collides, and give the colliders."""

        def geom(part: Shape, kind: str, **more: Any) -> None:
            x, y, z = (side / 2 for side in part.size)
            size = {"box": (x, y, z), "cylinder": (x, z), "sphere": x, "mesh": None}[kind]
            place = {"pos": (part.centre - origin).round(7), "quat": _quaternion(part.turn)}
            add(parent, "geom", type=kind, size=size, **place, **more)

        solids = as_boxes(shape) if self._mjx and shape.kind == "cylinder" else [shape]
        solids, shaped = solids * shape.solid, shape.soft or shape.taper != 1
        if shape.mesh is not None:
            for looks in self.assets.own(shape):
                geom(shape, "mesh", class_=_VISUAL, **looks)
        elif shape.visible:
            material = self.assets.material(shape.finish, mapped=shaped)
            if solids and solids[0] is shape and not shaped:
                geom(shape, shape.kind, name=name, material=material, class_=name and _PREFIX)
                return solids
            mesh = self.assets.hull(shape) if shaped else None
            geom(
                shape,
                "mesh" if shaped else shape.kind,
                mesh=mesh,
                material=material,
                class_=_VISUAL,
            )
        for solid in solids:
            geom(solid, solid.kind, class_=_COLLIDER)
        return solids

    def _note(self, solids: list[Shape], item: SceneObject | None, body: int, piece: int) -> None:
        for shape in solids:
            x, y, z = shape.centre
            place = (*item.in_plan(np.array([x, y])), z + item.bottom) if item else shape.centre
            self._colliders.append((*place, sum(s * s for s in shape.size) ** 0.5 / 2, body, piece))

    def _body(self, parent: Element, body: Body, item: SceneObject, number: int) -> Element:
        name, origin, (mass, centre, tensor) = body.name, body.origin, body.inertia
        place = {"pos": body.place, "quat": _quaternion((0, 0, body.yaw))}
        element = add(parent, "body", name=name, **place, childclass=_PREFIX)
        if free := body.free and self._loose in ("all", "furniture" if item.on is None else "all"):
            add(element, "freejoint", name=name)
        moments = tensor[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)]
        add(element, "inertial", pos=centre - origin, mass=mass, fullinertia=moments)
        if joint := body.link.joint:
            add(element, "joint", name=name, type=joint.kind, axis=joint.axis, range=joint.limits)
            add(element, "site", name=f"{name}_handle", pos=joint.handle - origin)
        solids = [
            solid for shape in body.link.shapes for solid in self._geoms(element, shape, origin)
        ]
        self._note(solids, item, (1 + len(self._colliders)) * bool(free or joint), number)
        self._free += free
        return element

    def _object(self, item: SceneObject, number: int) -> None:
        whole, *moving = bodies = bodies_of(item)
        element = self._body(self._world, whole, item, number)
        for body in moving:
            self._body(element, body, item, number)
        self._exclusions += itertools.combinations((body.name for body in bodies), 2)

    def _lights(self, stage: Stage) -> None:
        (x0, y0, x1, y1), world = stage.bounds, self._world
        for index, place in enumerate(stage.lights):
            lamp = {
                "dir": (0, 0, -1),
                "cutoff": 180,
                "castshadow": "false",
                "attenuation": (1, 0, 0.25),
            }
            on = "true" if index < _MOST_LIGHTS else "false"
            add(
                world,
                "light",
                name=f"{_PREFIX}_light_{index}",
                pos=place,
                diffuse=(0.36, 0.35, 0.32),
                specular=(0.1, 0.1, 0.1),
                active=on,
                **lamp,
            )
        if not stage.lights:
            sun = {
                "dir": (0.2, 0.3, -1),
                "directional": "true",
                "diffuse": (0.35, 0.35, 0.35),
                "ambient": (0.15, 0.15, 0.15),
            }
            add(world, "light", pos=((x0 + x1) / 2, (y0 + y1) / 2, 6), **sun)

    def _room(self, stage: Stage) -> None:
        (x0, y0, x1, y1), world = stage.bounds, self._world
        middle, half = ((x0 + x1) / 2, (y0 + y1) / 2), ((x1 - x0) / 2 + 0.1, (y1 - y0) / 2 + 0.1)
        self._lights(stage)
        add(world, "camera", name="overhead", pos=(*middle, 3 + 2.5 * max(half)))
        shown = {"class_": _COLLIDER if stage.floors else _PREFIX}
        add(world, "geom", name="floor", type="plane", pos=(*middle, 0), size=(*half, 1), **shown)
        for sheet in (*stage.floors, *stage.ceilings):
            looks = {
                "mesh": self.assets.sheet(sheet),
                "material": self.assets.material(sheet.finish, mapped=True),
            }
            add(world, "geom", type="mesh", pos=sheet.origin, **looks, class_=_VISUAL)
        for index, wall in enumerate(stage.walls):
            solids = self._geoms(world, stage.wall_shape(wall), np.zeros(3), f"{wall.kind}_{index}")
            self._note(solids, None, 0, 0)
        if stage.start:
            x, y, yaw = stage.start
            add(
                world,
                "site",
                name=START,
                pos=(x, y, 0),
                quat=_quaternion((0, 0, yaw)),
                class_=_PREFIX,
            )

    def _for_mjx(self) -> None:
        """MJX looks at every pair of colliders in every step, unless it is told how many matter."""
        contact, custom = add(self.root, "contact"), add(self.root, "custom")
        for first, second in self._exclusions:
            add(contact, "exclude", body1=first, body2=second)
        table = np.reshape(self._colliders, (-1, 6))
        pairs = 0 if self._loose == "none" else near_pairs(table[:, :3], *table[:, 3:].T)
        add(custom, "numeric", name="max_geom_pairs", data=round(1.1 * pairs) + _ROBOT_PAIRS)
        add(
            custom,
            "numeric",
            name="max_contact_points",
            data=_BODY_CONTACTS * self._free + _ROBOT_CONTACTS,
        )


def to_mjcf(
    scene: Scene | HouseScene,
    *,
    ceilings: bool = False,
    door_leaves: bool = False,
    mjx: bool = True,
    loose: Loose = "all",
) -> Mjcf:
    """A room or a house as MJCF, with each object as a top-level body that is named by its id.

    `ceilings` come with lights. With `mjx`, round parts collide as boxes, so that MJX can step it.
    `loose` says what can be pushed about: `"furniture"` fixes the small things where they lie.
    With `"none"`, doors and drawers still move, and the room collides only with what you add.
    """
    require(
        loose in ("all", "furniture", "none"), f"loose is all, furniture or none, not {loose!r}"
    )
    writer = _Writer(
        stage_of(scene, ceilings=ceilings, door_leaves=door_leaves), mjx=mjx, loose=loose
    )
    text = Mjcf(xml_of(writer.root))
    text.assets = dict(writer.assets.files)
    return text


def write_mjcf(path: str | Path, scene: Scene | HouseScene, **options: Any) -> None:
    """Write what `to_mjcf` gives with these options, after the files of your own pieces."""
    text = to_mjcf(scene, **options)
    write_files(Path(path).parent, map(File._make, text.assets.items()))
    atomic.write_bytes(Path(path), text.encode())
