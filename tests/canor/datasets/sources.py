"""Builders of small sources for `prepare`."""

import numpy as np
import trimesh

from jaxgen.canor.datasets.readers.sources import find
from jaxgen.mesh.builder import Builder
from jaxgen.mesh.parts import Part

BOX = trimesh.creation.box((1, 2, 3))


def write_mesh(path, shift=0.0, mesh=BOX):
    """The mesh, moved along x."""
    path.parent.mkdir(parents=True, exist_ok=True)
    mesh.copy().apply_translation((shift, 0, 0)).export(path)
    return path


def write_anime(path, shifts, mesh=BOX):
    """The mesh, moved along z by each of `shifts` in turn."""
    path.parent.mkdir(parents=True, exist_ok=True)
    first = mesh.vertices + np.array([0, 0, shifts[0]])
    offsets = [np.tile((0, 0, shift - shifts[0]), (len(first), 1)) for shift in shifts[1:]]
    header = len(shifts), len(first), len(mesh.faces)
    tables = ((header, "<i4"), (first, "<f4"), (mesh.faces, "<i4"), (offsets, "<f4"))
    path.write_bytes(b"".join(np.array(table, kind).tobytes() for table, kind in tables))
    return path


def write_glb(path, clips=1, keys=5):
    """A box named `body` that slides along x, and a still one named `Sword` far above it."""
    builder = Builder()
    mesh = builder.mesh("box", BOX.vertices, [Part(np.arange(8), np.array(BOX.faces))])
    builder.add("nodes", {"name": "body", "mesh": mesh})
    builder.add("nodes", {"name": "Sword", "mesh": mesh, "translation": [0, 9, 0]})
    times = np.linspace(0, 0.1, keys)
    for clip in range(clips):
        slide = {"translation": np.outer(times, (10, 0, 0))}
        builder.animation(f"Armature|slide_{clip}", times, {0: slide})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(builder.glb())
    return path


def read(source, kind=None, *, up=None, most=240, without=(), notes=None):
    """Each individual under `source`, by name."""
    entries = find(source, kind, ([] if notes is None else notes).append)
    return {entry.name: entry.read(up=up, most=most, without=without) for entry in entries}


def centres(individual, axis=0):
    return [round(float(frame.centroid[axis]), 4) for frame in individual.frames]
