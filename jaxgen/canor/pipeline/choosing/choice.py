"""Choose a model for a mesh, by how well its blobs explain the surface."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxgen.canor.config import SIZE
from jaxgen.canor.model.trained import Model
from jaxgen.canor.pipeline.choosing import orientation
from jaxgen.canor.pipeline.frame import Frame
from jaxgen.canor.store import load_model
from jaxgen.errors import Notify
from jaxgen.mesh.surface import Shape

ALONE, ANY_BODY = "none", "creature"
"""In place of a model's name, blobs that are fitted to the mesh alone; and the general model."""

_POOR = 0.5
_LEAST_SCORES = {"humanoid": 0.75, "quadruped": 0.6, "fish": 0.6}
_PERHAPS_A_PERSON = 0.3  # Cartoon figures score no better than robots that have no arms.


class Choice(NamedTuple):
    """In `frame`, a `symmetric` mesh is its own mirror image in x.

    `person` is the choice to take instead, if this one's limbs turn out to be a person's.
    """

    name: str
    model: Model | None
    frame: Frame
    symmetric: bool
    score: float
    person: "Choice | None" = None


def _tried(name: str, model: Model, shape: Shape, stances: list[orientation.Stance]) -> Choice:
    frame, symmetric = orientation.faced(model, shape, stances)
    return Choice(name, model, frame, symmetric, orientation.fit_score(model, shape, frame))


def choose(
    shape: Shape, model: Model | str | Path | None, up: str, facing: str | None, notify: Notify
) -> Choice:
    """The given `model`, with a warning if it fits poorly, or else the best shipped one."""
    upright = Frame(
        orientation.upright(up, facing), shape.centroid, SIZE / np.sqrt(shape.areas.sum())
    )
    stances = orientation.stances(shape, upright, turned=not facing and model != ALONE)
    if model == ALONE:
        return Choice(ALONE, None, *stances[0], 0.0)
    person = None
    if model is None:
        tried = [_tried(name, load_model(name), shape, stances) for name in _LEAST_SCORES]
        best = max(tried, key=lambda choice: choice.score - _LEAST_SCORES[choice.name])
        if best.score >= _LEAST_SCORES[best.name]:
            return best
        model, person = ANY_BODY, tried[0] if tried[0].score >= _PERHAPS_A_PERSON else None
    if isinstance(model, Model):
        choice = _tried("the given model", model, shape, stances)
    else:
        choice = _tried(Path(model).name or str(model), load_model(model), shape, stances)
    if choice.score < _POOR:
        advice = f"If {up} is not its upward axis, pass `up`"
        notify(f"the mesh fits the model poorly: {choice.score:.2f}, under {_POOR}. {advice}")
    return choice._replace(person=person)
