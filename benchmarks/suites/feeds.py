"""The CPU time in which a host of four chips makes one batch of each paper config, and places it.

Four CPU devices stand for the chips, so placing is a copy in memory. The data is made up, and is
far larger than the CPU's caches. The time is the mean over many steps, after what is done once.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np

from benchmarks.physcene_rooms import PLANS
from benchmarks.race import Figure
from jaxgen import physcene
from jaxgen.canor.datasets import examples as shapes
from jaxgen.canor.datasets.generation import creatures, sculpt
from jaxgen.canor.datasets.individual import Individual
from jaxgen.cli.tasks import open_config
from jaxgen.data.batches import Stacked, shuffled
from jaxgen.parallel import Stream, training_mesh
from jaxgen.parallel.feed import batch_on
from jaxgen.physcene.datasets import examples as rooms
from jaxgen.rog.datasets import examples as clips
from jaxgen.rog.datasets.generation.generate import Clip
from jaxgen.rog.model.channels import CHANNELS

CHIPS, AIM_MS, STEPS = 4, 20, 100
ROOMS, CLIPS, TEXT_WIDTH = 8000, 5000, 512
FRAMES, TRIANGLES = 40, 50_000


def room_stream(config: Any) -> Stream:
    rng, catalogue = np.random.default_rng(0), physcene.load_model("procthor").catalogue
    plans = [physcene.read_plan(path) for path in PLANS]

    def scene(plan: physcene.Plan) -> physcene.Scene:
        objects = (
            physcene.SceneObject(f"{name}_{i}", name, tuple(rng.random(3)), (1, 1, 1), 0)
            for i, name in enumerate(rng.choice(catalogue.names, 12).tolist())
        )
        return physcene.Scene(plan, tuple(objects), plan.room)

    scenes = [scene(plans[index % len(plans)]) for index in range(ROOMS)]
    table = Stacked(rooms.Examples(scenes, catalogue, config, variants=0))
    table.take(np.arange(len(table)))
    return shuffled(table, seed=0)


def clip_stream(config: Any) -> Stream:
    rng, length = np.random.default_rng(0), config.data.length
    each = [
        Clip(rng.random((CHANNELS, length), np.float32), rng.random((3, 24), np.float32), i, None)
        for i in range(CLIPS)
    ]
    texts = {str(i): rng.random((1, TEXT_WIDTH), np.float32) for i in range(CLIPS)}
    return shuffled(clips.Examples(each, [1] * CLIPS, list(texts), texts, length), seed=0)


def animal() -> Individual:
    """A generated animal, bent at random in each frame, and in float32 as a data folder has it."""
    rng = np.random.default_rng(0)
    limbs = creatures.quadruped(rng)
    coarse = len(sculpt.surface(limbs, creatures.CELL).faces)
    body = sculpt.sculpt("animal", limbs, creatures.CELL * (coarse / TRIANGLES) ** 0.5)
    rest, skeleton = body.frames[0], body.skeleton
    bends = rng.normal(0, 0.1, (FRAMES, len(skeleton.parents), 3))
    poses = (skeleton.posed(rest.vertices, skeleton.pivots, 0, angles) for angles in bends)
    frames = tuple(rest.moved(vertices.astype(np.float32)) for vertices in poses)
    return Individual("animal", frames, ("bent",) * FRAMES, matched=True)


def milliseconds(stream: Stream, config: Any, steps: int = STEPS) -> float:
    mesh, size = training_mesh(), config.train.batch_on(CHIPS)
    jax.block_until_ready(batch_on(mesh, stream, size, 0))
    started = time.process_time()
    for step in range(1, steps + 1):
        jax.block_until_ready(batch_on(mesh, stream, size, step))
    return 1e3 * (time.process_time() - started) / steps


def measure() -> Iterator[Figure]:
    jax.config.update("jax_num_cpu_devices", CHIPS)
    if jax.default_backend() != "cpu":
        return

    def figure(name: str, stream: Stream, config: Any) -> Figure:
        label = f"feeding {name}, {config.train.batch_on(CHIPS):,} examples"
        return Figure(label, milliseconds(stream, config), "ms of CPU", at_most=AIM_MS)

    for name, make in (("physcene/paper", room_stream), ("rog/paper", clip_stream)):
        config = open_config(name, [])[1]
        yield figure(name, make(config), config)

    config, one = open_config("canor/paper", [])[1], animal()
    with tempfile.TemporaryDirectory() as cache:
        started = time.process_time()
        examples = shapes.Examples([one], [], config, Path(cache))
        labelling = (time.process_time() - started) / FRAMES
    yield figure("canor/paper", examples.stream(), config)
    size = f"{len(one.frames[0].faces):,} triangles"
    yield Figure(f"labelling a frame of {size} for canor/paper, once", labelling, "s of CPU")
