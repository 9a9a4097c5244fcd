"""Let a model place the categories of a user's library that it never learned."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np

from jaxgen.errors import require
from jaxgen.physcene.furniture.library import Library
from jaxgen.physcene.furniture.names import is_seat, is_table, word_forms
from jaxgen.physcene.furniture.piece import Design
from jaxgen.physcene.model.catalogue import Catalogue, Category
from jaxgen.physcene.model.extension import extended, merged
from jaxgen.physcene.model.trained import Model
from jaxgen.physcene.pipeline.control import askable
from jaxgen.training.student import changed_alike

_UNASKED = -12.0  # Added to such a category's logit, so that it comes only when asked for.
_DEVIATION = 0.05
_SIZES = (0.05, 5.0)  # Metres across.


def _category(name: str, designs: Sequence[Design]) -> Category:
    """It has the size of its files. All but seats and tables stand at a wall, with space ahead."""
    for design in designs:
        across = design.scale * max(design.size)
        problem = f"{design.name} is {across:.3g} m across, and a {name} takes the size of its file"
        require(_SIZES[0] <= across <= _SIZES[1], f"{problem}: save it in metres")
    extents = np.pad(np.log([np.multiply(d.size, d.scale) for d in designs]), ((0, 0), (0, 1)))
    ranges = extents.mean(0), np.maximum(extents.std(0), _DEVIATION), extents.min(0), extents.max(0)
    mean, deviation, low, high = (tuple(each.tolist()) for each in ranges)
    seat, table = is_seat(name), is_table(name)
    backed = float(not (seat or table))
    return Category(
        name, mean, deviation, low, high, at_wall=backed, at_table=float(seat), square=1.0,
        front_clear=backed, seat=seat, table=table, most=(), share=(),
    )  # fmt: skip


def with_own_categories(model: Model, library: Library, words: Iterable[str]) -> Model:
    """The model, with each of the library's own categories that is named in `words` and that it
    lacks. The network takes one for the category that is most like it."""
    old, wanted = model.catalogue, {form for word in words for form in word_forms(word)}
    lacking = {design.category for design in library.own} - set(askable(model))
    names = sorted(name for name in lacking if word_forms(name)[0] in wanted)
    if not names or model.own_network:
        return model
    designs = ([design for design in library.own if design.category == name] for name in names)
    added = (_category(*pair) for pair in zip(names, designs, strict=True))
    new = merged(old, Catalogue(old.source, (), tuple(added), old.half_size, old.wall_gap))
    model = changed_alike(model, lambda p: extended(p, model.config.model, old, new, _UNASKED))
    return dataclasses.replace(model, catalogue=new, stock=None)
