"""The area that two turned rectangles share, and its derivative in closed form."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxgen.geometry.planar import Planar, Rectangles

_PARALLEL = 1e-6  # An edge within this many radians of an axis is given this slope.
_NORMALS: Any = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)], np.float32)


class _Edges(NamedTuple):
    """The front, left, back and right edges of `b`, cut by `a`, along the first axis."""

    length: Array  # Of the part inside `a`.
    moment: Array  # That length times its distance from the edge's middle, anticlockwise.
    area: Array  # Its share of the area.


def _between(values: Array, low: Array, high: Array) -> Array:
    # Selections are one instruction each; `jnp.clip` also tests for NaN.
    return jnp.where(values < low, low, jnp.where(values > high, high, values))


def _slab(place: Array, rate: Array, half: Array, low: Array, high: Array) -> list[Array]:
    """The part of `low` to `high` in which `place + s * rate` lies within `half` of zero."""
    place, rate = jnp.where(rate < 0, -place, place), jnp.abs(rate)
    rate = jnp.where(rate < _PARALLEL, _PARALLEL, rate)
    # Dividing comes last, since XLA stores a quotient, and would work out a product for each use.
    return [_between(end - place, low * rate, high * rate) / rate for end in (-half, half)]


def _edges(a: Rectangles, b: Rectangles) -> _Edges:
    """Clamping every point of `b`'s outline into `a` gives a closed curve round their intersection,
    whose area is the integral of x dy in `a`'s frame. That needs no vertex sort, and no special
    case for coincident edges."""
    pairs = a.front.local(b.centre - a.centre), a.front.local(b.front), a.half, b.half
    shape = jnp.broadcast_shapes(*(leaf.shape for leaf in jax.tree.leaves(pairs)))
    # One long axis vectorises whatever the counts of boxes, and the loop keeps it so.
    centre, front, limit, half = jax.tree.map(lambda x: jnp.broadcast_to(x, shape).ravel(), pairs)

    def cut(turn: Planar) -> _Edges:
        normal, ends_on = front * turn.x + front.left * turn.y, turn.y == 0
        out, reach = jnp.where(ends_on, half.x, half.y), jnp.where(ends_on, half.y, half.x)
        middle, way = centre + normal * out, normal.left
        low, high = _slab(middle.y, way.y, limit.y, -reach, reach)
        first, last = _slab(middle.x, way.x, limit.x, low, high)
        length = last - first
        moment = length * (first + last) / 2
        clamped = jnp.where(way.x < 0, -limit.x, limit.x) * ((high - last) - (first - low))
        return _Edges(length, moment, way.y * (clamped + length * middle.x + moment * way.x))

    return jax.tree.map(lambda x: x.reshape(4, *shape), jax.lax.map(cut, Planar.of(_NORMALS)))


def _total(values: Array) -> Array:
    return (values[0] + values[2]) + (values[1] + values[3])


def _area(a: Rectangles, b: Rectangles, edges: _Edges) -> Array:
    # Apart, the edges cancel only to rounding.
    return jnp.where(a.gap(b) < 0, jnp.maximum(_total(edges.area), 0), 0.0)


def plain_shared_area(a: Rectangles, b: Rectangles) -> Array:
    """`shared_area`, with its derivative left to JAX."""
    return _area(a, b, _edges(a, b))


shared_area = jax.custom_jvp(plain_shared_area)
"""The area that two rectangles share. They broadcast."""


@shared_area.defjvp
def _swept(
    primals: tuple[Rectangles, Rectangles], tangents: tuple[Rectangles, Rectangles]
) -> tuple[Array, Array]:
    """The area changes by what each edge sweeps with its part inside the other rectangle.

    Moving both together changes nothing, which gives `a`'s motion from `b`'s edges. A front can
    only turn: it has no derivative along itself.
    """
    (a, b), (da, db) = primals, tangents
    edges = _edges(a, b)
    front, left, back, right = edges.length
    slide, spin = b.front * (front - back) + b.front.left * (left - right), -_total(edges.moment)
    counterspin = slide.cross(b.centre - a.centre) - spin
    change = slide.dot(db.centre - da.centre)
    change += spin * b.front.cross(db.front) + counterspin * a.front.cross(da.front)
    for lengths, growth in ((_edges(b, a).length, da.half), (edges.length, db.half)):
        change += Planar(lengths[0] + lengths[2], lengths[1] + lengths[3]).dot(growth)
    return _area(a, b, edges), change
