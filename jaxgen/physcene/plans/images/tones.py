"""What the colours of a mask stand for: floor, walls, doors and windows, or a drawing's ink."""

import numpy as np
from PIL import Image
from scipy import ndimage

from jaxgen.physcene.plans.recognition.linework import LEAST_AREA, LEAST_WIDTH

_HUES = {"door": (-25, 20), "window": (185, 260)}  # Degrees.
_APART, _LEAST_SHARE = 16, 0.003  # Levels between two tones, and the share of pixels in one.
_LETTER, _LEAST_LETTERS = (0.06, 0.6), 5  # Metres across a letter.
_HAIRLINE, _NEAR_OUTSIDE = 0.05, 0.45  # Metres.


def tinted(rgba: np.ndarray) -> dict[str, np.ndarray]:
    """The pixels that are some red, and some blue."""
    hue, saturation, value = Image.fromarray(rgba).convert("RGB").convert("HSV").split()
    vivid = (np.asarray(saturation) > 100) & (np.asarray(value) > 100) & (rgba[..., 3] > 127)
    degrees, hues = np.arange(256) * 360 / 256, np.asarray(hue)
    return {k: vivid & ((degrees - a) % 360 <= b - a)[hues] for k, (a, b) in _HUES.items()}


def _grey(rgba: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """From 0 to 255 over the `counted` pixels. What is transparent contrasts with the rest."""
    grey, clear = np.array(Image.fromarray(rgba).convert("L")), rgba[..., 3] < 128
    if clear.any() and (shown := grey[~clear & counted]).size:
        grey[clear] = 0 if (shown > 127).mean() > 0.2 else 255
    low, high = int(grey[counted].min(initial=255)), int(grey[counted].max(initial=0))
    if low >= high:
        return np.where(grey > 0, 255, 0).astype(np.uint8)
    return (255 * (np.arange(256) - low) / (high - low)).clip(0, 255).astype(np.uint8)[grey]


def _tones(grey: np.ndarray) -> list[int]:
    """The levels that many pixels have, from dark to light. Edges and noise have none."""
    flat = (grey[1:, 1:] // 4 == grey[:-1, 1:] // 4) & (grey[1:, 1:] // 4 == grey[1:, :-1] // 4)
    counts = np.bincount(grey[1:, 1:][flat], minlength=256)
    near, tones = ndimage.convolve1d(counts, np.ones(7, int), mode="constant"), list[int]()
    for level in np.argsort(-counts, kind="stable").tolist():
        apart = all(abs(level - tone) >= _APART for tone in tones)
        if apart and counts[level] and near[level] >= _LEAST_SHARE * grey.size:
            tones.append(level)
    return sorted(tones)


def _border(pixels: np.ndarray) -> np.ndarray:
    return np.r_[pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]


def light_of(rgba: np.ndarray, painted: np.ndarray, scale: float) -> tuple[np.ndarray, bool]:
    """The lightest tone, with any other that fills rooms; and whether there is such another."""
    grey = _grey(rgba, ~painted)
    tones = _tones(np.where(painted, 0, grey)) or [255]
    tones = [0, *tones] if tones[0] >= 4 * _APART else tones
    if len(tones) < 3:
        return grey > (
            127 if len(tones) < 2 or tones[0] < 64 < 191 < tones[1] else sum(tones) // 2
        ), False
    levels = np.searchsorted(np.convolve(tones, [0.5, 0.5], "valid"), np.arange(256))
    which = levels.astype(np.uint8)[grey]
    light, more = which == len(tones) - 1, False
    for index in range(1, len(tones) - 1)[-8:]:
        own = which == index
        core = ndimage.minimum_filter(own, max(round(LEAST_WIDTH / scale), 1))
        if _border(own).mean() < 0.05 and core.any() and own.sum() * scale**2 > 2 * LEAST_AREA:
            light, more = light | own, True
    return (ndimage.binary_closing(np.pad(light, 1, "edge"))[1:-1, 1:-1] if more else light), more


def lettering(light: np.ndarray, scale: float) -> bool:
    """Whether the dark holds rows of small, open shapes. Pillars are solid, and stand apart."""
    labels, count = ndimage.label(~light, np.ones((3, 3)))
    if not _LEAST_LETTERS <= count <= 20_000:
        return False
    boxes = np.array([(y.start, x.start, y.stop, x.stop) for y, x in ndimage.find_objects(labels)])
    sides = boxes[:, 2:] - boxes[:, :2]
    size, fill = scale * sides.max(axis=1), np.bincount(labels.ravel())[1:] / sides.prod(axis=1)
    letters = boxes[(size >= _LETTER[0]) & (size <= _LETTER[1]) & (fill < 0.7)][:2000]
    middles, heights = (letters[:, 2:] + letters[:, :2]) / 2, np.ptp(letters[:, ::2], axis=1)
    gaps = np.abs(middles[:, None] - middles).max(axis=2)
    return bool(((gaps < 1.6 * heights).sum(axis=1) > 1).sum() >= _LEAST_LETTERS)


def without_ink(light: np.ndarray, scale: float) -> np.ndarray:
    """A drawing without its letters and hairlines, but for those that shut out the outside."""
    size = round(_HAIRLINE / scale) + 1
    thick = ndimage.maximum_filter(ndimage.minimum_filter(~light, size | 1), size | 1)
    labels, pieces = ndimage.label(light)[0], ndimage.label(~light, np.ones((3, 3)))[0]
    spans = [max(y.stop - y.start, x.stop - x.start) for y, x in ndimage.find_objects(pieces)]
    large = np.r_[False, scale * np.array(spans) > _LETTER[1]][pieces]
    if (thick & large).sum() < 0.6 * large.sum():  # Its walls are hairlines too.
        return ~large
    outside = ndimage.maximum_filter(labels == labels[0, 0], 2 * round(_NEAR_OUTSIDE / scale) + 1)
    return ~(large & (thick | outside))
