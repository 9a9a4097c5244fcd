"""A URDF's doors, drawers and lids, each with the handle by which it is worked."""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jaxgen.errors import require
from jaxgen.geometry.transforms import affine, transform
from jaxgen.io.documents import naming
from jaxgen.io.units import metres_in
from jaxgen.mesh.parts import Z_UP_FROM_Y_UP, Mesh, unit
from jaxgen.mesh.triangles import sample_points
from jaxgen.mesh.urdf import Articulated, Joint, read_urdf
from jaxgen.rog.pipeline.direction.things import STAGES, Travel, travel_of
from jaxgen.rog.pipeline.prop import require_size

_HANDLE = re.compile("handle|knob|grip|pull", re.I)
_WIDEST, _PROUD = (
    np.pi / 2,
    0.008,
)  # Radians that a door is opened; metres that a handle stands out.
_PLACES = {
    "top": (2, 1),
    "upper": (2, 1),
    "bottom": (2, -1),
    "lower": (2, -1),
    "left": (1, -1),
    "right": (1, 1),
}


@dataclasses.dataclass(frozen=True, eq=False)
class Leaf:
    """A part that moves. `mesh` is closed and in the world, and `rest` is all that stays.

    `handle` is None if none was found, and then `grip` is at its free edge.
    """

    joint: Joint
    frame: np.ndarray
    mesh: Mesh
    rest: Mesh
    opened: float
    outward: np.ndarray
    grip: np.ndarray
    has_handle: bool

    def moved(self, values: np.ndarray) -> np.ndarray:
        """The motion of the world from closed to each of the joint's values."""
        back = np.linalg.inv(self.frame @ self.joint.at(self.joint.rest))
        return self.frame @ np.array([self.joint.at(value) for value in values]) @ back

    def travel(self, start: float, stop: float) -> Travel:
        values = np.linspace(start, stop, STAGES)
        maps, points = self.moved(values), sample_points(self.mesh.vertices[self.mesh.faces], 400)
        handle, outward = transform(maps, self.grip), maps[:, :3, :3] @ self.outward
        return travel_of(self.joint.name, values, transform(maps[:, None], points), handle, outward)


def _grip(points: np.ndarray, outward: np.ndarray, leverage: np.ndarray) -> tuple[np.ndarray, bool]:
    """On what stands proud of the face; or else where a pull does most, at a handy height."""
    depths = points @ outward
    cells = np.unique(
        ((points - np.outer(depths, outward)) / 0.03).round(), axis=0, return_inverse=True
    )[1]
    tops = np.full(cells.max() + 1, -np.inf)
    np.maximum.at(tops, cells, depths)
    found = bool(depths.max() > np.percentile(tops, 70) + _PROUD)
    outer = depths > depths.max() - _PROUD
    outer &= leverage > (0.6 if found else 0.93) * leverage[outer].max()
    middle = np.median(points[outer], axis=0)
    ideal = np.r_[middle[:2], np.clip(1.0, *np.percentile(points[outer, 2], (25, 75)))]
    return points[outer][np.linalg.norm(points[outer] - ideal, axis=1).argmin()], found


class Jointed:
    """Something with parts that open, in metres. It stands on the floor, or `height` above it.

    `turn` takes the URDF's axes and units to the world's.
    """

    def __init__(
        self, body: Articulated, turn: np.ndarray | None = None, height: float = 0.0
    ) -> None:
        self.body, self.turn, placed = body, np.eye(3) if turn is None else turn, body.placed({})
        maps = {name: self.turn @ frame[:3] for name, frame in placed.items()}
        meshes = {
            name: Mesh.joined(solids).transformed(maps[name][:, :3], maps[name][:, 3])
            for name, solids in body.links.items()
            if solids
        }
        require(bool(meshes), "none of its links has a shape")
        lift = np.array([0, 0, height - Mesh.joined(meshes.values()).vertices[:, 2].min()])
        self._meshes = {name: mesh.transformed(np.eye(3), lift) for name, mesh in meshes.items()}
        self._frames = {name: affine(self.turn, lift) @ frame for name, frame in placed.items()}
        self.mesh = Mesh.joined(self._meshes.values())
        self.size = np.ptp(self.mesh.vertices, axis=0)
        require_size(self.size, movable=False)

    def _below(self, joint: Joint) -> list[str]:
        links = [joint.child]
        for each in self.body.joints.values():
            links += [each.child] * (each.parent in links)
        return [link for link in links if link in self._meshes]

    def _leaf(self, joint: Joint) -> Leaf:
        links, frame = self._below(joint), self._frames[joint.parent]
        mesh = Mesh.joined(self._meshes[link] for link in links)
        rest = Mesh.joined(x for link, x in self._meshes.items() if link not in links)
        opened = max(joint.limits[::-1], key=lambda end: abs(end - joint.rest))
        if joint.kind != "prismatic":
            opened = joint.rest + float(np.clip(opened - joint.rest, -_WIDEST, _WIDEST))
        leaf = Leaf(joint, frame, mesh, rest, opened, np.zeros(3), np.zeros(3), False)
        (nudge,) = leaf.moved(np.array([joint.rest + 1e-4 * np.sign(opened - joint.rest)]))
        points = sample_points(mesh.vertices[mesh.faces], 20_000)
        speeds = transform(nudge, points) - points
        way, (spreads, axes) = unit(speeds.mean(axis=0)), np.linalg.eigh(np.cov(points.T))
        outward = axes[:, 0].round() if np.abs(axes[:, 0]).max() > 0.99 else axes[:, 0]
        if joint.kind != "prismatic":  # A door is gripped on its face.
            outward = outward * np.sign(outward @ way)
        elif abs(outward[2]) < 0.5 and abs(outward @ way) < 0.5 and spreads[0] < spreads[1] / 40:
            away = points.mean(axis=0) - self.mesh.vertices.mean(axis=0)  # It slides sideways.
            outward = outward * (1 if outward @ away >= 0 else -1)
        else:
            outward = way
        grip, found = _grip(points, outward, np.linalg.norm(speeds, axis=1))
        own = (x.child for x in self.body.joints.values() if x.parent == joint.child)
        handles = [
            self._meshes[link].vertices if link in self._meshes else self._frames[link][None, :3, 3]
            for link in filter(_HANDLE.search, own)
        ]
        if handles:
            handle = max(handles, key=lambda points: (points @ outward).max())
            middle = (handle.min(axis=0) + handle.max(axis=0)) / 2
            grip, found = middle + outward * ((handle - middle) @ outward).max(), True
        return dataclasses.replace(leaf, outward=outward, grip=grip, has_handle=found)

    def leaf(self, words: Sequence[str]) -> Leaf:
        """The part that some words name best, such as "top drawer"; or else the handiest."""
        joints = [j for j in self.body.free if self._below(j) and j.limits[0] < j.limits[1]]
        joints = [j for j in joints if not _HANDLE.search(j.child)] or joints
        require(bool(joints), "it has no joint that moves; give a URDF with a hinge or a slide")
        require(len(joints) <= 100, f"its {len(joints)} joints are over the limit of 100")

        def score(leaf: Leaf) -> float:
            names = re.findall(r"[a-z]+|\d+", f"{leaf.joint.name} {leaf.joint.child}".lower())
            slides = leaf.joint.kind == "prismatic"
            kind = ("drawer" in words) * slides + bool({"door", "lid"} & {*words}) * (not slides)
            place = np.array(
                [
                    0,
                    np.cross((0, 0, 1), leaf.outward) @ leaf.mesh.vertices.mean(axis=0),
                    leaf.grip[2],
                ]
            )
            toward = sum(
                place[axis] * way for word, (axis, way) in _PLACES.items() if word in words
            )
            return 10 * kind + 5 * len({*words} & {*names}) + 3 * toward - abs(leaf.grip[2] - 1)

        return max(map(self._leaf, joints), key=score)


def read_jointed(
    path: str | Path, *, up: str | None = None, units: str | None = None, scale: float = 1.0
) -> Jointed:
    """Read a URDF as something with doors, drawers or lids. It has z up unless `up` is "y"."""
    require(0 < scale < np.inf, f"`scale` must be above 0, not {scale}")
    require(up is None or up.lower() in ("y", "z"), f"the up axis is y or z, not {up!r}")
    turn = Z_UP_FROM_Y_UP if (up or "z").lower() == "y" else np.eye(3)
    body = read_urdf(path)
    with naming(path):
        return Jointed(body, scale * metres_in(units or "m") * turn)
