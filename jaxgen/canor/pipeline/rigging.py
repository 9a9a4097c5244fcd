"""From a mesh to its rig: find which way it faces, choose a model, encode, and bind."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxgen.canor.config import SIZE, Config
from jaxgen.canor.model.trained import Model
from jaxgen.canor.pipeline import orientation
from jaxgen.canor.pipeline.binding import bind
from jaxgen.canor.pipeline.estimate import clouds_of, estimate
from jaxgen.canor.pipeline.frame import Frame
from jaxgen.canor.pipeline.mixture import fit_mixture
from jaxgen.canor.pipeline.rig import Blobs, Rig
from jaxgen.canor.store import load_model
from jaxgen.errors import Notify, require
from jaxgen.io.configs import with_settings
from jaxgen.io.documents import naming
from jaxgen.mesh.parts import Mesh
from jaxgen.mesh.read import read_geometry
from jaxgen.mesh.surface import Shape, make_shape

ALONE = "none"
"""The name, in place of a model's, of blobs that are fitted to the mesh alone."""

_SAMPLINGS = 16
_MUCH_APART = 0.1
_POOR = 0.5
# In the order tried. The fish model's few blobs are steady on many a plump shape, so it comes last.
_LEAST_SCORES = {"quadruped": 0.55, "humanoid": 0.6, "fish": 0.72}
_ALONE_BLOBS, _ALONE_POINTS = 24, 4096


class _Choice(NamedTuple):
    name: str
    model: Model | None
    frame: Frame
    score: float


def _models(model: Model | str | Path | None) -> Iterator[tuple[str, Model]]:
    if isinstance(model, Model):
        yield "the given model", model
    else:
        for name in _LEAST_SCORES if model is None else [model]:
            yield Path(name).name or str(name), load_model(name)


def _choose(
    shape: Shape, model: Model | str | Path | None, up: str, facing: str | None, notify: Notify
) -> _Choice:
    scale = SIZE / shape.areas.sum() ** 0.5
    upright = Frame(orientation.upright(up, facing), shape.centroid, scale)
    if model == ALONE:
        return _Choice(ALONE, None, upright, 0.0)
    tried, advice = [], f"If {up} is not its upward axis, pass `up`"
    for name, candidate in _models(model):
        frame = upright if facing else orientation.faced(candidate, shape, upright)
        choice = _Choice(name, candidate, frame, orientation.fit_score(candidate, shape, frame))
        least = _LEAST_SCORES[name] if model is None else _POOR
        if choice.score >= least:
            return choice
        if model is not None:
            notify(f"the mesh fits the model poorly: {choice.score:.2f}, under {least}. {advice}")
            return choice
        tried.append(choice)
    scores = ", ".join(f"{c.name} {c.score:.2f} of {_LEAST_SCORES[c.name]} needed" for c in tried)
    notify(f"the mesh fits no shipped model ({scores}), so blobs are fitted to it alone. {advice}")
    return _Choice(ALONE, None, upright, max(choice.score for choice in tried))


def _blobs(choice: _Choice, shape: Shape) -> Blobs:
    """In the model's frame."""
    if choice.model is None:
        points = shape.sample(_ALONE_POINTS, np.random.default_rng(0))[0]
        return fit_mixture(choice.frame.inward(points), _ALONE_BLOBS)
    clouds = clouds_of(shape, choice.frame, _SAMPLINGS, choice.model.config.encoder.points)
    pose, identity = estimate(choice.model, clouds).mean()
    return Blobs(*(np.asarray(x, float) for x in (*pose, identity.scale, identity.opacity)))


def make_rig(
    mesh: Mesh | str | Path,
    model: Model | str | Path | None = None,
    *,
    up: str = "y",
    facing: str | None = None,
    settings: Sequence[str] = (),
    notify: Notify = warnings.warn,
) -> Rig:
    """Rig a mesh, or an OBJ, GLB, glTF, PLY or STL file.

    Without a `model`, the first shipped one that fits is used, and failing that, blobs are
    fitted to the mesh alone, as `model="none"` asks for. `up` and `facing` are axes such as `"z"`
    or `"-x"`; the model finds `facing` if it is not given. The `settings` `["rigid_parts=true"]`
    bind each connected part as one rigid piece, whatever the model's config says.
    """
    with_settings(Config(), settings, ["rigid_parts"])  # Refuses a mistake before the work.
    obj = None
    if not isinstance(mesh, Mesh):
        path, mesh = Path(mesh), read_geometry(mesh, notify=notify)
        obj = path.read_bytes() if path.suffix.lower() == ".obj" else None
        with naming(path):
            finite = bool(np.isfinite(mesh.vertices).all())
            require(finite, "vertices that no face uses are NaN or infinite; delete them")
    whole, welded = make_shape(mesh.vertices, mesh.faces)
    shape = whole.without_strays()
    if (apart := 1 - shape.areas.sum() / whole.areas.sum()) > _MUCH_APART:
        notify(f"{apart:.0%} of the surface lies apart from the body; it gets no blobs of its own")
    choice = _choose(shape, model, up, facing, notify)
    frame, blobs = choice.frame, _blobs(choice, shape)
    rigid = with_settings(choice.model.config if choice.model else Config(), settings).rigid_parts
    joints, weights = bind(shape.moved(frame.inward(shape.vertices)), blobs, rigid_parts=rigid)
    rest = frame.pose_outward(blobs, blobs._replace(scale=blobs.scale / frame.scale))
    binding = joints[welded], weights[welded]
    rig = Rig(mesh, rest, *binding, frame, choice.model, choice.name, choice.score, obj)
    rig.keep_surface(shape, welded)
    return rig
