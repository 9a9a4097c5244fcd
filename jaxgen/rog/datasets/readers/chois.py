"""OMOMO's clips as CHOIS cut them (Li et al. 2024): windows, and upright meshes in metres."""

import functools
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jaxgen.errors import Notify, require
from jaxgen.io.listing import files_under
from jaxgen.rog.body.motion import Capture, Motion
from jaxgen.rog.datasets.readers.records import Record, field, read_records
from jaxgen.rog.datasets.readers.scans import Scan, read_scan
from jaxgen.rog.datasets.readers.windows import join_windows

SOURCE = "OMOMO, as processed by CHOIS"
FILE_NAME = re.compile(r"cano_(train|test)_diffusion_manip_window_\d+_joints24\.p")
MESH_FOLDER = "rest_object_geo"


def clip_files(files: Sequence[Path]) -> list[Path]:
    return [path for path in files if FILE_NAME.fullmatch(path.name)]


def _place(record: Record, rotation: np.ndarray) -> np.ndarray:
    return field(record, "window_obj_com_pos", (len(rotation), 3))


def read_captures(folder: str | Path, *, notify: Notify = warnings.warn) -> list[Capture]:
    """Every clip under `folder` that has a sentence, in the order of their names."""
    source = Path(folder)
    files = files_under(source)
    paths = clip_files(files)
    example = "cano_train_diffusion_manip_window_120_joints24.p"
    require(bool(paths), f"{source}: found no CHOIS windows (such as {example}) under it")
    meshes = {path.name: path for path in files if path.parent.name == MESH_FOLDER}

    @functools.cache
    def scan(name: str) -> Scan:
        require(name in meshes, f"found no {MESH_FOLDER}/{name} under {source}")
        return read_scan(meshes[name])

    def convert(records: Sequence[Record], thing: str, text: str) -> dict[int, Motion]:
        return join_windows(records, _place, scan(f"{thing}.ply"), text)

    return read_records(source, files, paths, convert, notify)
