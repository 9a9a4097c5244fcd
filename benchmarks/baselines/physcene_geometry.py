"""PhyScene's geometry in PyTorch. The first axis is the batch.

It holds tensors in the records of jaxgen.geometry, so each component of a vector is contiguous,
which is the form that Inductor vectorises. It writes `times`, since `*` would break the graph.
"""

import torch
from torch import Tensor

from jaxgen.geometry import Boxes, Segments
from jaxgen.geometry.planar import Planar, Rectangles
from jaxgen.geometry.polygons import FAR, crosses
from jaxgen.physcene.model.layout import OVERHEAD


def where(condition: Tensor, yes: Planar, no: Planar) -> Planar:
    return Planar(torch.where(condition, yes.x, no.x), torch.where(condition, yes.y, no.y))


def stacked(vectors: Planar) -> Tensor:
    return torch.stack([vectors.x, vectors.y], -1)


def length(vectors: Planar) -> Tensor:
    return vectors.dot(vectors).clamp(min=1e-12).sqrt()


def unit(vectors: Planar) -> Planar:
    zero, scaled = vectors.dot(vectors) <= 1e-12, vectors.times(1 / length(vectors))
    return Planar(torch.where(zero, 1.0, scaled.x), torch.where(zero, 0.0, scaled.y))


def picked(vectors: Planar, index: Tensor) -> Planar:
    """From vectors (batch, 1 or slots, options), the option `index` (batch, slots) of each slot."""
    parts = (part.expand(*index.shape, -1) for part in (vectors.x, vectors.y))
    return Planar(*(part.gather(2, index[..., None])[..., 0] for part in parts))


def joined(*parts: Boxes) -> Boxes:
    return Boxes(*(torch.cat(fields, 1) for fields in zip(*parts, strict=True)))


def rows(boxes: Boxes) -> Boxes:
    return Boxes(*(field[:, :, None] for field in boxes))


def columns(boxes: Boxes) -> Boxes:
    return Boxes(*(field[:, None] for field in boxes))


def extruded(edges: Segments, depth: Tensor | float, height: float) -> Boxes:
    run = Planar.of(edges.end - edges.start)
    normal, width = unit(run).left, length(run)
    depth, heights = depth * torch.ones_like(width), torch.full_like(width, height)
    centre = Planar.of(edges.middle) + normal.times(depth / 2)
    position, size = (centre.x, centre.y, heights / 2), (depth.abs(), width, heights)
    return Boxes(torch.stack(position, -1), torch.stack(size, -1), stacked(normal))


def overhead(boxes: Boxes) -> Tensor:
    height = boxes.position[..., 2]
    return (height > OVERHEAD) & (height - boxes.size[..., 2] / 2 > OVERHEAD / 3)


def contains(edges: Segments, points: Planar) -> Tensor:
    start, end = Planar.of(edges.start[:, None]), Planar.of(edges.end[:, None])
    return (edges.mask[:, None] & crosses(start, end, points[..., None])).sum(-1) % 2 == 1


def nearest_edge(edges: Segments, points: Planar) -> tuple[Tensor, Planar, Planar]:
    """For points (batch, count): the distance to the outline, the way to it, and its normal."""
    run = Planar.of((edges.end - edges.start)[:, None])
    tangent, offset = unit(run), points[..., None] - Planar.of(edges.start[:, None])
    ways = tangent.times(offset.dot(tangent).clamp(min=0).minimum(length(run))) - offset
    distance, edge = torch.where(edges.mask[:, None], length(ways), FAR).min(-1)
    return distance, picked(ways, edge), picked(tangent.left, edge)


def separation(a: Rectangles, b: Rectangles) -> Tensor:
    offset, gap = a.centre - b.centre, None
    for own, other in ((a, b), (b, a)):
        for axis, half in ((own.front, own.half.x), (own.front.left, own.half.y)):
            candidate = offset.dot(axis).abs() - half - other.reach(axis)
            gap = candidate if gap is None else torch.where(candidate > gap, candidate, gap)
    return gap


def overlap_height(a: Boxes, b: Boxes) -> Tensor:
    (z, half), (other_z, other_half) = ((x.position[..., 2], x.size[..., 2] / 2) for x in (a, b))
    top, bottom = (z + half).minimum(other_z + other_half), (z - half).maximum(other_z - other_half)
    return (top - bottom).clamp(min=0)


def _slab(place: Tensor, rate: Tensor, half: Tensor, low: Tensor, high: Tensor) -> list[Tensor]:
    slowness, place = 1 / rate.abs().clamp(min=1e-6), torch.where(rate < 0, -place, place)
    return [((end - place) * slowness).clamp(low, high) for end in (-half, half)]


def iou(first: Boxes, second: Boxes) -> Tensor:
    """Exact, with no vertex sort: jaxgen's integral round four clipped edges, under autograd."""
    a, b = first.footprints, second.footprints
    centre, normal, area = a.front.local(b.centre - a.centre), a.front.local(b.front), 0
    for out, reach in ((b.half.x, b.half.y), (b.half.y, b.half.x)) * 2:
        middle, way = centre + normal.times(out), normal.left
        low, high = _slab(middle.y, way.y, a.half.y, -reach, reach)
        start, end = _slab(middle.x, way.x, a.half.x, low, high)
        clamped = torch.where(way.x < 0, -a.half.x, a.half.x) * ((high - end) - (start - low))
        area = area + way.y * (clamped + (end - start) * (middle.x + way.x * (start + end) / 2))
        normal = way
    with torch.no_grad():
        meet = separation(a, b) < 0
    shared = torch.where(meet, area.clamp(min=0), 0) * overlap_height(first, second)
    volumes = [x.size[..., 0] * x.size[..., 1] * x.size[..., 2] for x in (first, second)]
    return shared / (volumes[0] + volumes[1] - shared).clamp(min=1e-9)
