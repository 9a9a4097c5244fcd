"""From a mesh to its rig: choose a model, encode, bind, and grow the armature."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jaxgen.canor.config import Config
from jaxgen.canor.model import people
from jaxgen.canor.model.trained import Model, joints_of
from jaxgen.canor.pipeline.armature import arms, building, growing
from jaxgen.canor.pipeline.armature.bones import Armature
from jaxgen.canor.pipeline.armature.symmetry import MIRROR, twins_of
from jaxgen.canor.pipeline.asset import MeshObject, read_asset
from jaxgen.canor.pipeline.binding import bind, with_rigid_parts
from jaxgen.canor.pipeline.choosing.choice import ALONE, ANY_BODY, Choice, choose
from jaxgen.canor.pipeline.choosing.mixture import fit_mixture
from jaxgen.canor.pipeline.estimate import clouds_of, estimate, start_of
from jaxgen.canor.pipeline.rig import Blobs, Rig, skinned_samples
from jaxgen.errors import Notify, require
from jaxgen.io.configs import with_settings
from jaxgen.mesh.parts import Mesh
from jaxgen.mesh.surface import Shape, make_shape

__all__ = ["ALONE", "make_rig"]

_SAMPLINGS = 16
_MUCH_APART = 0.1
_ALONE_BLOBS, _ALONE_POINTS = 24, 4096
_ALIKE = 0.05  # Twins that are this near to mirroring each other are moved so that they do.


def _blobs(choice: Choice, shape: Shape) -> tuple[Blobs, np.ndarray | None]:
    """In the model's frame, with the joints if the model knows a person's."""
    model, frame = choice.model, choice.frame
    if model is None:
        points = shape.sample(_ALONE_POINTS, np.random.default_rng(0))[0]
        return fit_mixture(frame.inward(points), _ALONE_BLOBS), None
    clouds = clouds_of(shape, frame, _SAMPLINGS, model.config.encoder.points)
    found = estimate(model, clouds, start=start_of(model, clouds, mirror=choice.symmetric))
    pose, identity = found.mean()
    joints = (
        joints_of(found.pose, found.identity).mean(axis=0) if model.config.loss.person else None
    )
    blobs = Blobs(*(np.asarray(x, float) for x in (*pose, identity.scale, identity.opacity)))
    return blobs, None if joints is None else np.asarray(joints)


def _bound(
    shape: Shape, choice: Choice, settings: Sequence[str]
) -> tuple[Blobs, np.ndarray, np.ndarray, Armature]:
    """The blobs, each vertex's blobs and weights, and the armature, in the model's frame."""
    rigid = with_settings(choice.model.config if choice.model else Config(), settings).rigid_parts
    (blobs, joints), twins = _blobs(choice, shape), None
    shape = shape.moved(choice.frame.inward(shape.vertices))
    if choice.symmetric:
        twins = twins_of(blobs.position) if joints is None else people.TWIN_OF_BLOB
        way = blobs.position[twins] * MIRROR - blobs.position
        near = np.linalg.norm(way, axis=1, keepdims=True) < _ALIKE
        # A category's encoder would find them in their old places again, in every pose.
        if choice.model is None or choice.model.config.encoder.any_body:
            blobs = blobs._replace(position=blobs.position + near * way / 2)
    binding = bind(shape, blobs, rigid_parts=rigid, twins=twins)
    samples = skinned_samples(shape, *binding, len(blobs.position), growing.SAMPLES)
    if joints is not None and (better := arms.mended(blobs, joints, samples[0].points, samples[1])):
        (blobs, joints), binding = better, bind(shape, better[0], rigid_parts=rigid, twins=twins)
        samples = skinned_samples(shape, *binding, len(blobs.position), growing.SAMPLES)
    regions = growing.regions_of(*samples, twins)
    if joints is None:
        armature = building.grown(shape, regions)
    else:
        armature = building.persons(shape, regions, joints)
    return (
        blobs,
        *with_rigid_parts(shape, *binding, armature.wholes[armature.bone_of_blob]),
        armature,
    )


def make_rig(
    mesh: Mesh | str | Path,
    model: Model | str | Path | None = None,
    *,
    up: str = "y",
    facing: str | None = None,
    settings: Sequence[str] = (),
    without: Sequence[str] = (),
    notify: Notify = warnings.warn,
) -> Rig:
    """Rig a mesh, or an OBJ, GLB, glTF, PLY or STL file.

    Without a `model`, the shipped one that explains the mesh best is used. `model="none"` fits
    blobs to the mesh alone. `up` and `facing` are axes such as `"z"` or `"-x"`; the model finds
    `facing` if it is not given. The `settings` `["rigid_parts=true"]` bind each connected part as
    one rigid piece, whatever the model's config says. `without` names glTF nodes to leave out.
    """
    with_settings(Config(), settings, ["rigid_parts"])  # Refuses a mistake before the work.
    obj, objects = None, tuple[MeshObject, ...]()
    without = [without] if isinstance(without, str) else without
    if isinstance(mesh, Mesh):
        require(not without, "`without` names the nodes of a file, and a Mesh has none")
    else:
        mesh, objects = read_asset(path := Path(mesh), without, notify)
        obj = path.read_bytes() if path.suffix.lower() == ".obj" else None
    whole, welded = make_shape(mesh.vertices, mesh.faces)
    shape = whole.without_strays()
    if (apart := 1 - shape.areas.sum() / whole.areas.sum()) > _MUCH_APART:
        notify(f"{apart:.0%} of the surface lies apart from the body; it gets no blobs of its own")
    choice = choose(shape, model, up, facing, notify)
    blobs, joints, weights, armature = _bound(shape, choice, settings)
    if choice.person and armature.is_like_a_person:
        choice = choice.person
        blobs, joints, weights, armature = _bound(shape, choice, settings)
    if choice.name == ANY_BODY and not choice.symmetric and len(objects) > 2:
        names = ", ".join(one.name for one in objects)
        notify(f"if any of its meshes is a prop, leave that out with `without`: {names:.400}")
    frame = choice.frame
    rest = frame.pose_outward(blobs, blobs._replace(scale=blobs.scale / frame.scale))
    rig = Rig(
        mesh, rest, joints[welded], weights[welded], frame, choice.model, choice.name,
        choice.score, obj, armature.moved(frame.outward), objects,
    )  # fmt: skip
    rig.keep_surface(shape, welded)
    return rig
