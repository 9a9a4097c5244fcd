"""What the page shows, and what each of its controls does. It sees the model's frame, y up."""

import base64
import io
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from jaxgen.canor.editor.session import Session
from jaxgen.canor.editor.shelf import Shelf
from jaxgen.canor.export.armature import armature_glb
from jaxgen.canor.export.glb import mesh_glb
from jaxgen.canor.export.inbetween import STEPS, with_inbetweens
from jaxgen.canor.export.write import write_posed
from jaxgen.canor.pipeline.pose_file import read_pose
from jaxgen.canor.pipeline.poses.clips import on_armature
from jaxgen.canor.pipeline.poses.following import follow
from jaxgen.canor.pipeline.poses.likeness import pose_like
from jaxgen.canor.pipeline.rig import Blobs, Rig
from jaxgen.errors import InputError, require
from jaxgen.geometry.skinning import bone_maps
from jaxgen.mesh.looks import GREY, parts_of, placed_uv, surface_of
from jaxgen.mesh.parts import Part, linear_from_srgb

MAX_FACES = 400_000
"""A larger mesh is shown simplified, with one colour for each face."""


def _packed(values: Any, kind: str = "<f4") -> str:
    return base64.b64encode(np.ascontiguousarray(values, kind).tobytes()).decode()


def _point(values: list[float]) -> np.ndarray:
    point = np.array(values, float).reshape(3)
    require(bool((np.abs(point) < 100).all()), "that is too far from the body")
    return point


class Page:
    """Every change is saved as soon as it is made."""

    def __init__(self, rig: Rig, folder: Path, start: Path | None = None) -> None:
        edit = None if start is None else read_pose(start, rig)
        self._rig, self._folder, self.shelf = rig, folder, Shelf(rig, folder)
        if start and edit and start.resolve().parent.parent != folder.resolve():
            self.shelf.add(start.stem, edit.blobs if edit.placed.sum() > 8 else follow(rig, *edit))
        elif start and start.stem in self.shelf.names:
            self.shelf.current = start.stem
        self.session = Session(rig)
        self.session.open(self.shelf.read(self.shelf.current))
        names = rig.armature.names
        self.session.pins = {names.index(name) for name in self.shelf.pins if name in names}

    def _part(self, rig: Rig, part: Part) -> dict[str, Any]:
        surface, uv, rows = surface_of(part.material), placed_uv(part), part.sources
        bare = part.material is None and "COLOR_0" not in part.attributes
        tint = GREY if bare else surface.get("baseColorFactor", (1, 1, 1))[:3]
        colours = part.attributes.get("COLOR_0", np.ones((len(rows), 3)))[:, :3] * tint
        image = None if uv is None else surface["baseColorTexture"]["index"]
        columns = {
            "position": rig.frame.inward(rig.mesh.vertices[rows]), "colour": colours,
            "blobs": rig.joints[rows], "weights": rig.weights[rows],
            "uv": np.zeros((len(rows), 2)) if uv is None else uv,
        }  # fmt: skip
        return {name: _packed(values) for name, values in columns.items()} | {
            "faces": _packed(part.faces, "<u4"),
            "image": image
            and f"data:{image.mime_type};base64,{base64.b64encode(image.content).decode()}",
            "cutout": (part.material or {}).get("alphaMode", "OPAQUE") != "OPAQUE",
        }

    def mesh(self) -> dict[str, Any]:
        rig, parts = self._rig, parts_of(self._rig.mesh)
        if len(rig.mesh.faces) > MAX_FACES:
            rig, colours = self.session.preview, linear_from_srgb(self.session.colours).repeat(3, 0)
            corners = rig.mesh.faces.ravel()
            parts = (Part(corners, np.arange(len(corners)).reshape(-1, 3), {"COLOR_0": colours}),)
        bones, body = (
            rig.armature.moved(rig.frame.inward),
            rig.frame.inward(self._rig.samples(512)[0].points),
        )
        return {
            "title": self._folder.resolve().name,
            "parts": [self._part(rig, part) for part in parts],
            "box": [body.min(axis=0).tolist(), body.max(axis=0).tolist()],
            "bones": {
                "names": bones.names,
                "symmetric": bool((bones.twins != range(len(bones.twins))).any()),
            }
            | {k: getattr(bones, k).tolist() for k in ("joints", "tips", "leads", "bone_of_blob")},
        }

    def _maps(self, blobs: Blobs) -> str:
        rest, frame = self._rig.rest, self._rig.frame
        linear = blobs.rotation * (blobs.scale / rest.scale)[:, None] @ rest.rotation.mT
        ends = (frame.inward(x.position) for x in (rest, blobs))
        return _packed(bone_maps(frame.turn @ linear @ frame.turn.T, *ends))

    def state(self, note: str = "") -> dict[str, Any]:
        session, shelf = self.session, self.shelf
        return {
            "maps": self._maps(session.blobs), "poses": shelf.names, "current": shelf.current,
            "pins": sorted(session.pins), "mirror": session.mirrored,
            "undo": session.can_undo, "redo": session.can_redo, "note": note,
        }  # fmt: skip

    def _poses(self) -> list[Blobs]:
        return [self.shelf.read(name) for name in self.shelf.names]

    def film(self) -> dict[str, Any]:
        """The poses in order, a second apart."""
        return {
            "fps": STEPS,
            "frames": list(map(self._maps, with_inbetweens(self._rig, self._poses()))),
        }

    def download(self, what: str) -> bytes:
        rig, blobs = self._rig, self.session.blobs
        if what == "animation":
            return armature_glb(rig, poses := self._poses(), np.arange(float(len(poses))))
        if what == "pose":
            return mesh_glb(rig.posed(blobs))
        with (
            tempfile.TemporaryDirectory() as folder,
            zipfile.ZipFile(content := io.BytesIO(), "w") as archive,
        ):
            write_posed(Path(folder, f"{self.shelf.current}.obj"), rig, blobs)
            for path in Path(folder).iterdir():
                archive.write(path, path.name)
        return content.getvalue()

    def take_pose(self, name: str, content: bytes) -> dict[str, Any]:
        """Add the pose of an uploaded mesh or point cloud."""
        notes, suffix = list[str](), "".join(filter(str.isalnum, Path(name).suffix))[:8]
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, f"upload.{suffix}")).write_bytes(content)
            try:
                blobs = on_armature(self._rig, pose_like(self._rig, path, notify=notes.append))
            except InputError as error:
                raise InputError(str(error).replace(str(path), name)) from None
        self.shelf.add(Path(name).stem, blobs)
        self.session.open(blobs)
        return self.state("; ".join(notes).replace(str(path), name))

    def do(self, action: str, **given: Any) -> dict[str, Any]:
        session, shelf, frame = self.session, self.shelf, self._rig.frame
        before, bone = session.blobs, range(len(self._rig.armature.names))[given.get("bone", 0)]
        match action:
            case "pull":
                session.pull(bone, *(frame.outward(_point(given[key])) for key in ("start", "end")))
                return self.state()
            case "turn":
                session.turn(bone, _point(given["angles"]) @ frame.turn)
                return self.state()
            case "drop":
                session.drop()
            case "undo" | "redo" | "reset":
                getattr(session, action)()
            case "straighten":
                session.straighten(bone)
            case "pin":
                session.pins ^= {bone}
                shelf.pins = [self._rig.armature.names[pin] for pin in sorted(session.pins)]
            case "mirror":
                session.mirrored = not session.mirrored
            case "new":
                shelf.add(shelf.current, session.blobs)
                session.open(session.blobs)
            case "rename":
                shelf.rename(str(given["name"]))
            case "move":
                shelf.move(int(given["step"]))
            case "open":
                session.open(before := shelf.read(given["name"]))
                shelf.current = given["name"]
            case "delete":
                shelf.delete()
                session.open(before := shelf.read(shelf.current))
            case _:
                raise InputError(f"unknown action {action!r:.60}")
        shelf.save(session.blobs if action == "drop" or session.blobs is not before else None)
        return self.state()
