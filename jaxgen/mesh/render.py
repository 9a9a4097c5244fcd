"""A small z-buffer renderer in NumPy, for previews without OpenGL. The world is z up."""

import dataclasses
import io
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from jaxtyping import Bool, Float
from PIL import Image

from jaxgen.mesh.parts import unit
from jaxgen.mesh.triangles import Triangles

_BATCH = 2**21  # Pixels in flight at once, which bounds memory however many layers overlap.
_OUTLINE = 0.06  # Metres. A larger step in depth between two pixels is drawn as an edge.


@dataclasses.dataclass(frozen=True, eq=False)
class Camera:
    """Looks at `target`, where a metre spans `scale` pixels, from `distance` metres away.

    `azimuth` is the direction from the target to the camera, anticlockwise from +x.
    """

    target: Float[np.ndarray, "3"]
    azimuth: float
    elevation: float
    distance: float
    scale: float = 1.0
    size: tuple[int, int] = (0, 0)
    """Width and height."""

    @property
    def axes(self) -> Float[np.ndarray, "3 3"]:
        """The rows point right, up, and at the camera."""
        right = np.array([-np.sin(self.azimuth), np.cos(self.azimuth), 0])
        level = np.cos(self.elevation)
        back = np.array([level * right[1], -level * right[0], np.sin(self.elevation)])
        return np.stack([right, np.cross(back, right), back])

    def project(self, points: Float[np.ndarray, "... 3"]) -> Float[np.ndarray, "... 3"]:
        """Pixels from the left, pixels from the top, and one over the depth."""
        seen = (points - self.target) @ self.axes.T
        nearness = 1 / np.maximum(self.distance - seen[..., 2:], 0.05 * self.distance)
        pixels = seen[..., :2] * nearness * self.distance * (self.scale, -self.scale)
        return np.concatenate([pixels + np.divide(self.size, 2), nearness], axis=-1)

    def centred(self, points: Float[np.ndarray, "points 3"]) -> "Camera":
        """Shifted to look at the middle of the points' box along its own axes."""
        seen = (points - self.target) @ self.axes.T
        middle = (seen.min(axis=0) + seen.max(axis=0)) / 2
        return dataclasses.replace(self, target=self.target + middle @ self.axes)

    def span(self, points: Float[np.ndarray, "points 3"]) -> Float[np.ndarray, "2"]:
        """The width and height, in pixels, of the smallest picture that holds the points."""
        return 2 * np.abs(self.project(points)[:, :2] - np.divide(self.size, 2)).max(axis=0)


def framed(
    cameras: Sequence[Camera],
    scenes: Iterable[np.ndarray],
    size: tuple[int, int],
    fill: float,
    least: tuple[float, float] = (1e-9, 1e-9),
) -> list[Camera]:
    """The cameras at one scale, at which their points, or `least` metres, take `fill` of `size`."""
    spans = [c.span(points) / c.scale for c, points in zip(cameras, scenes, strict=True)]
    scale = fill * float((size / np.max([*spans, least], axis=0)).min())
    return [dataclasses.replace(camera, scale=scale, size=size) for camera in cameras]


def png_of(image: Image.Image) -> bytes:
    content = io.BytesIO()
    image.save(content, "PNG", compress_level=3)
    return content.getvalue()


def _runs(starts: np.ndarray, lengths: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Every integer of every run, with the index of its run, in batches."""
    ends = np.cumsum(lengths)
    cuts = np.searchsorted(ends, np.arange(_BATCH, lengths.sum(), _BATCH))
    for runs in np.split(np.arange(len(ends)), cuts):
        counts = lengths[runs]
        shift = np.repeat(starts[runs] - (np.cumsum(counts) - counts), counts)
        yield np.repeat(runs, counts), shift + np.arange(len(shift))


def _covered(low: np.ndarray, high: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The first pixel whose centre is in [low, high), and how many are."""
    first, end = (np.clip(np.ceil(edge - 0.5), 0, limit).astype(int) for edge in (low, high))
    return first, np.maximum(end - first, 0)


def _fragments(projected: Triangles, size: tuple[int, int]) -> Iterator[tuple[np.ndarray, ...]]:
    """Batches of (triangle, x, y), for each pixel centre that a triangle covers."""
    order = np.argsort(projected[:, :, 1], axis=1)
    xs, ys = (np.take_along_axis(projected[:, :, axis], order, axis=1).T for axis in (0, 1))
    for face, row in _runs(*_covered(ys[0], ys[2], size[1])):
        (x0, x1, x2), (y0, y1, y2), y = xs[:, face], ys[:, face], row + 0.5
        with np.errstate(divide="ignore", invalid="ignore"):  # A level edge is never the one used.
            upper = x0 + (x1 - x0) * (y - y0) / (y1 - y0)
            lower = x1 + (x2 - x1) * (y - y1) / (y2 - y1)
        long, short = x0 + (x2 - x0) * (y - y0) / (y2 - y0), np.where(y < y1, upper, lower)
        spans = _covered(np.minimum(long, short), np.maximum(long, short), size[0])
        for span, column in _runs(*spans):
            yield face[span], column, row[span]


def _planes(projected: Triangles, values: np.ndarray) -> Float[np.ndarray, "3 faces channels"]:
    """(a, b, c), so that a x + b y + c interpolates the corners' `values` at pixel (x, y)."""
    (x1, x2), (y1, y2) = (projected[:, 1:, :2] - projected[:, :1, :2]).T[..., None]
    v1, v2 = values[:, 1] - values[:, 0], values[:, 2] - values[:, 0]
    area = x1 * y2 - x2 * y1
    area = np.where(np.abs(area) < 1e-9, np.inf, area)
    a, b = (v1 * y2 - v2 * y1) / area, (v2 * x1 - v1 * x2) / area
    corner = projected[:, 0, :2] - 0.5
    return np.stack([a, b, values[:, 0] - a * corner[:, :1] - b * corner[:, 1:]])


def silhouette(camera: Camera, triangles: Triangles) -> Bool[np.ndarray, "height width"]:
    """The pixels that any triangle covers."""
    mask = np.zeros(camera.size[::-1], bool)
    for _, x, y in _fragments(camera.project(triangles), camera.size):
        mask[y, x] = True
    return mask


def rasterise(projected: Triangles, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's nearest triangle (-1 for none), and one over its depth there (0 for none)."""
    nearest, nearness = np.full(size[0] * size[1], -1), np.zeros(size[0] * size[1])
    a, b, c = _planes(projected, projected[..., 2:])[..., 0]
    for face, x, y in _fragments(projected, size):
        pixel, near = y * size[0] + x, a[face] * x + b[face] * y + c[face]
        np.maximum.at(nearness, pixel, near)
        won = near == nearness[pixel]
        nearest[pixel[won]] = face[won]
    return nearest.reshape(size[::-1]), nearness.reshape(size[::-1])


def paint(
    image: np.ndarray, camera: Camera, triangles: Triangles, normals: Triangles, colours: Triangles
) -> None:
    """Draw lit triangles over an 8-bit RGB `image`. Normals and colours (0 to 1) are per corner.

    Both sides of a face are lit, so open and inside-out meshes look right.
    """
    axes, projected = camera.axes, camera.project(triangles)
    eye = camera.target + camera.distance * axes[2]
    away = (normals.sum(axis=1) * (eye - triangles[:, 0])).sum(axis=-1) < 0
    normals = np.where(away[:, None, None], -normals, normals)
    key = np.maximum(normals @ unit(np.array([-0.55, 0.6, 0.6]) @ axes), 0)
    light = 0.5 + 0.1 * normals[..., 2] + 0.4 * key + 0.1 * np.abs(normals @ axes[2])
    a, b, c = _planes(projected, 255 * colours * light[..., None])

    nearest, nearness = rasterise(projected, camera.size)
    y, x = np.nonzero(nearest >= 0)
    face = nearest[y, x]
    shade = a[face] * x[:, None] + b[face] * y[:, None] + c[face]
    # Outlines part an arm from the chest behind it, which has the same colour.
    padded = np.pad(nearness, 1, mode="edge")
    steps = (0, 1), (2, 1), (1, 0), (1, 2)
    around = np.minimum.reduce([padded[y + down, x + right] for down, right in steps])
    shade[nearness[y, x] - around > _OUTLINE * nearness[y, x] * around] *= 0.55
    image[y, x] = np.clip(shade, 0, 255)
