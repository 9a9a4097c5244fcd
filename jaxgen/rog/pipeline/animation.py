"""From a sentence and a mesh to finished motions, through the sharded sampler."""

import dataclasses
import functools
import hashlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh as DeviceMesh

from jaxgen.checks import check_seed, check_shapes
from jaxgen.diffusion import Guide, Solver
from jaxgen.diffusion.modes import MAX_SAMPLES, Guidance, require_options
from jaxgen.errors import require, require_type
from jaxgen.io.configs import with_settings
from jaxgen.parallel import batch_map, data_mesh
from jaxgen.parallel.batch import threads_for
from jaxgen.parallel.mesh import replicated
from jaxgen.parallel.runner import drawn_ahead
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.poses import Poses, check_poses
from jaxgen.rog.body.skeleton import FPS
from jaxgen.rog.config import SAMPLING, Config
from jaxgen.rog.model.classifier import Reading
from jaxgen.rog.model.samples import Request
from jaxgen.rog.model.trained import Model, Network
from jaxgen.rog.pipeline.assemble import assemble
from jaxgen.rog.pipeline.prop import Prop
from jaxgen.rog.refine.cleanup import clean_up
from jaxgen.rog.refine.guides import Energy
from jaxgen.rog.refine.verdict import faults
from jaxgen.rog.sample import batch_drawer, for_batches, usual_chunk
from jaxgen.rog.text.encoder import TextEncoder, load_text_encoder
from jaxgen.rog.text.sentences import COMMANDS
from jaxgen.training.student import usual_steps

USUAL_SECONDS = 6.0
_DRAWS, _SOUND = 8, 0.01  # The most draws of a clip, and the most of each of its `faults`.


@functools.lru_cache(maxsize=2)
def _encoder(name: str) -> TextEncoder:
    return load_text_encoder(name)


@functools.lru_cache(maxsize=256)
def reading_of(name: str, text: str) -> Reading:
    return _encoder(name).read([text])[0]


def read_text(network: Network, text: str) -> np.ndarray:
    """A sentence's features for one network."""
    return network.text_features([reading_of(network.config.text.encoder, text)])[0]


def is_familiar(model: Model, text: str) -> bool:
    """Whether a sentence is like those that the generator learned from."""
    generator = model.generator
    return generator.statistics.lexicon.is_familiar(reading_of(generator.config.text.encoder, text))


def nearest_action(model: Model, text: str) -> str:
    """The action whose plain command the generator reads most like this sentence."""
    commands = np.array([read_text(model.generator, c.format("box")) for c in COMMANDS.values()])
    gaps = np.linalg.norm(commands - read_text(model.generator, text), axis=1)
    return list(COMMANDS)[gaps.argmin()]


def seconds_of(model: Model, seconds: float | None) -> float:
    """A clip's length: the one asked for, if the model can make it, or the usual."""
    data = model.generator.config.data
    low, high = data.shortest_seconds, data.longest_seconds
    seconds = min(max(USUAL_SECONDS, low), high) if seconds is None else seconds
    allowed = f"between {low:g} and {high:g}"
    require(low <= seconds <= high, f"seconds must lie {allowed}, not {seconds:g}")
    return seconds


def encode_request(
    model: Model, text: str, prop: Prop, *, seconds: float | None = None, side: int = 0
) -> Request:
    """The arrays that `sample_poses` takes. `side` picks the side that the person comes to."""
    require_type("prop", prop, Prop)
    keyframes = np.int32(model.generator.config.data.keyframes(seconds_of(model, seconds)))
    texts = (read_text(network, text) for network in model)
    fields: tuple = (*texts, prop.shape(side), keyframes, np.float32(prop.surface(side).yaw))
    return Request(*fields)


def decode_poses(
    model: Model,
    poses: Poses,
    text: str,
    prop: Prop,
    *,
    seconds: float | None = None,
    side: int = 0,
) -> Motion:
    """Keyframes from `sample_poses` as a motion at 30 frames a second."""
    check_poses(poses)
    return assembler(model, text, prop, seconds)(poses, side=side)


def assembler(model: Model, text: str, prop: Prop, seconds: float | None) -> Callable[..., Motion]:
    """`(poses, side=) -> motion`. It holds no network, so it can be sent to a worker."""
    generator, frames = model.generator, round(seconds_of(model, seconds) * FPS)
    times, anatomy = np.arange(frames) / generator.config.data.stride, generator.statistics.anatomy
    return functools.partial(assemble, times=times, anatomy=anatomy, prop=prop, text=text)


@functools.lru_cache(maxsize=8)
def _cleaner(config: Config, energy: Energy | None, mesh: DeviceMesh, chunk: int) -> Any:
    def clean(shared: Any, each: Any) -> tuple[Poses, jax.Array]:
        (anatomy, strength), (frames, request, travel) = shared, each
        poses = clean_up(frames, request, anatomy, config, energy=energy, strength=strength)
        return poses, faults(poses, request, anatomy, travel)

    return batch_map(clean, mesh, chunk, small=True)


class Order(NamedTuple):
    """One clip to make. Its randomness comes from `seed` and `number` alone.

    `options` is the `Animator`'s, for the clip's file to record. `travel` is the metres that the
    object must go, `approach` fixes the side, and `draw` counts the clip's earlier attempts.
    """

    text: str
    prop: Prop
    seconds: float | None = None
    seed: int = 0
    number: int = 0
    options: str = ""
    travel: float = 0.0
    approach: int | None = None
    draw: int = 0

    @property
    def side(self) -> int:
        first = int(np.random.default_rng([self.seed, self.number]).integers(4))
        return first + self.draw if self.approach is None else self.approach

    @property
    def key(self) -> tuple[int, int]:
        """A redraw has a number that no first draw has."""
        return self.seed, self.number + self.draw * 2**24


def _stacked(items: Iterable[Any]) -> Any:
    return jax.tree.map(lambda *leaves: np.array(leaves), *items)


class Animator:
    """Makes any clips for one model and one set of options. `animate` documents those.

    `settings` change the generator's config, as `--set` does, and `options` is their digest.
    `n` is how many clips are to come, so that a few are not padded to a large chunk.
    """

    def __init__(
        self,
        model: Model,
        *,
        guidance: Guidance = "full",
        steps: int | None = None,
        mesh: DeviceMesh | None = None,
        chunk: int | None = None,
        energy: Energy | None = None,
        strength: float = 1.0,
        guide: Guide | None = None,
        solver: Solver | None = None,
        settings: Sequence[str] = (),
        n: int = MAX_SAMPLES,
    ) -> None:
        check_shapes({"strength": (strength, "")})
        config = with_settings(model.generator.config, settings, SAMPLING)
        digest = hashlib.sha256(repr(config).encode()).hexdigest()[:12]
        self.options = "" if config == model.generator.config else digest
        self.model = model._replace(generator=dataclasses.replace(model.generator, config=config))
        self.guidance, self._strength = guidance, np.float32(strength)
        steered = any(part is not None for part in (energy, guide, solver))
        usual = usual_steps(self.model.generator, guidance, steered=steered)
        self.steps = usual if steps is None else steps
        require_options(guidance, 0, self.steps)
        mesh = data_mesh() if mesh is None else mesh
        chunk = usual_chunk(mesh, n) if chunk is None else chunk
        self.size, self.threads = chunk * mesh.size, threads_for(mesh)
        own = {"energy": energy, "guide": guide, "solver": solver}
        self._draw = batch_drawer(guidance != "none", self.steps, mesh, chunk, **own)
        self._sampler = jax.device_put(
            for_batches(self.model, self.steps, solver), replicated(mesh)
        )
        self._clean = _cleaner(config, energy, mesh, chunk)

    def request(self, order: Order) -> Request:
        check_seed(order.seed)
        text, prop, seconds = order[:3]
        return encode_request(self.model, text, prop, seconds=seconds, side=order.side)

    def _judged(self, orders: Sequence[Order]) -> tuple[list[list[Poses]], np.ndarray]:
        requests = _stacked(map(self.request, orders))
        seeds, indices = np.array([order.key for order in orders], np.uint32).T
        frames, *stages = self._draw((self._sampler, self._strength), (seeds, indices, requests))
        found, travels = np.zeros((len(orders), 2)), np.array([x.travel for x in orders], "f4")
        if self.guidance == "full":
            anatomy = self.model.generator.statistics.anatomy
            clean, found = self._clean((anatomy, self._strength), (frames, requests, travels))
            stages.append(clean)
        finite = all(np.isfinite(part).all() for part in stages[-1])
        require(finite, "sampling gave NaN: check the model, its settings, and any energy")
        rows = range(len(orders))
        return [[Poses(*(x[row] for x in poses)) for poses in stages] for row in rows], found

    def poses(self, orders: Sequence[Order]) -> list[list[Poses]]:
        """For each order, the sampler's poses and, with full guidance, the clean ones."""
        return self._judged(orders)[0]

    def sound(self, orders: Sequence[Order]) -> list[tuple[Callable[[], Motion], list[str]]]:
        """For each order, a maker of its first sound draw or else its best, and any warnings."""
        best: dict[int, tuple[np.ndarray, Order, Poses]] = {}
        for draw in range(_DRAWS):
            rows = [i for i in range(len(orders)) if i not in best or (best[i][0] > _SOUND).any()]
            again = [orders[row]._replace(draw=draw) for row in rows]
            drawn = zip(rows, again, *self._judged(again), strict=True) if rows else ()
            for row, order, stages, found in drawn:
                if row not in best or found.sum() < best[row][0].sum():
                    best[row] = found, order, stages[-1]
        results: list = []
        for (inside, short), order, poses in best.values():
            notes = [f"in {inside:.0%} of its frames a leg is in the object"] * int(inside > _SOUND)
            notes += [f"the object goes only {order.travel - short:.1f} m"] * int(short > _SOUND)
            make = assembler(self.model, order.text, order.prop, order.seconds)
            results.append((functools.partial(make, poses, side=order.side), notes))
        return results

    def stages(self, orders: Iterable[Order]) -> Iterator[list[Callable[[], Motion]]]:
        """For each order, makers of the motions of its `poses`."""
        remaining = iter(orders)
        chunks = iter(lambda: list(itertools.islice(remaining, self.size)), [])
        for chunk, drawn in drawn_ahead(lambda c: (c, self.poses(c)), chunks, self.threads):
            for order, stages in zip(chunk, drawn, strict=True):
                make = assembler(self.model, order.text, order.prop, order.seconds)
                yield [functools.partial(make, poses, side=order.side) for poses in stages]

    def motions(self, orders: Iterable[Order]) -> Iterator[Motion]:
        """Each order's motion in turn, in bounded memory."""
        return (stages[-1]() for stages in self.stages(orders))


UNFAMILIAR = "this sentence is far from any that the model learned, so the clip may not follow it"
