"""The TFDS data set of captured clips, whatever their source."""

import collections
import functools
import hashlib
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import tensorflow_datasets as tfds

from jaxgen.data import folders
from jaxgen.errors import InputError, Notify, require
from jaxgen.io.listing import files_under
from jaxgen.rog.body.motion import Capture, Motion
from jaxgen.rog.body.skeleton import FPS, JOINTS
from jaxgen.rog.datasets.readers import chois, intermimic, omomo, own, people, poses

FORMAT = "jaxgen.clips/1"
MESHES = "meshes.safetensors"
READERS = {"intermimic": intermimic, "omomo": omomo, "chois": chois, "npz": own, "people": people}

TEST_SUBJECTS = ("sub16", "sub17")
HOLD_OUT_EVERY = 8

_LABELS = "name", "subject", "object_name", "text", "mesh"
_SHAPES = {
    "joints": (-1, JOINTS, 3),
    "rotations": (-1, JOINTS, 4),
    "offsets": (JOINTS, 3),
    "object_rotation": (-1, 3, 3),
    "object_position": (-1, 3),
}


def _action(capture: Capture) -> str:
    """The sentence's words, without the object's name. Clips with no object are all alike."""
    if not capture.motion.has_object:
        return ""

    def words(text: str) -> str:
        return " ".join(["", *re.findall(r"[^\W_]+", text.lower()), ""])

    return words(capture.motion.text).replace(words(capture.object_name), " * ")


def split_captures(captures: Sequence[Capture]) -> dict[str, list[Capture]]:
    """OMOMO's test subjects are the test split. Without them, every eighth clip of an action is.

    So an action with fewer than eight clips is all in the training split.
    """
    ordered = sorted(captures, key=lambda capture: capture.name)
    held = [capture.subject in TEST_SUBJECTS for capture in ordered]
    if not any(held):
        seen: collections.Counter[str] = collections.Counter()
        for index, action in enumerate(map(_action, ordered)):
            seen[action] += 1
            held[index] = seen[action] % HOLD_OUT_EVERY == 0
    splits: dict[str, list[Capture]] = {"train": [], "test": []}
    for capture, is_test in zip(ordered, held, strict=True):
        splits["test" if is_test else "train"].append(capture)
    return {name: members for name, members in splits.items() if members}


class _Metadata(tfds.core.MetadataDict):
    """Saves the meshes too. Thousands of clips share a few, so a record only names its mesh."""

    meshes: dict[str, np.ndarray]

    def save_metadata(self, data_dir: Any) -> None:
        super().save_metadata(data_dir)
        Path(data_dir, MESHES).write_bytes(safetensors.numpy.save(self.meshes))


def _record(capture: Capture, meshes: dict[str, np.ndarray]) -> dict[str, Any]:
    """Its arrays are flattened, and its mesh is added to `meshes`."""
    motion = poses.single_precision(poses.resampled(capture.motion, FPS))
    vertices, faces = map(np.ascontiguousarray, (motion.object_vertices, motion.object_faces))
    mesh = hashlib.sha256(vertices.tobytes() + faces.tobytes()).hexdigest()[:16]
    meshes.update({f"{mesh}/vertices": vertices, f"{mesh}/faces": faces})
    labels = capture.name, capture.subject, capture.object_name, motion.text, mesh
    arrays = {name: getattr(motion, name).ravel() for name in _SHAPES}
    return dict(zip(_LABELS, labels, strict=True)) | arrays


def _capture(record: Mapping[str, Any], meshes: Mapping[str, np.ndarray]) -> Capture:
    name, subject, object_name, text, mesh = (record[key].decode() for key in _LABELS)
    # A copy, because SciPy's rotations refuse the read-only arrays that TFDS gives.
    arrays = {key: record[key].reshape(shape).copy() for key, shape in _SHAPES.items()}
    arrays |= {f"object_{key}": meshes[f"{mesh}/{key}"] for key in ("vertices", "faces")}
    return Capture(name, subject, object_name, Motion(text=text, **arrays))


class ClipData(folders.DataFolder):
    """A data folder of captures."""

    @functools.cached_property
    def _meshes(self) -> dict[str, np.ndarray]:
        return safetensors.numpy.load_file(self.folder / MESHES)

    def captures(self, split: str) -> list[Capture]:
        """Every clip of a split, in the order of their names. Equal meshes are the same arrays."""
        try:
            captures = [_capture(record, self._meshes) for record in self.records(split)]
        except (KeyError, OSError, RuntimeError, safetensors.SafetensorError) as error:
            raise InputError(f"{self.folder}: the data set is damaged ({error})") from None
        return sorted(captures, key=lambda capture: capture.name)


def open_clips(folder: str | Path) -> ClipData:
    """Open what `prepare` wrote."""
    return ClipData(Path(folder), folders.open_folder(Path(folder), FORMAT))


def write_clips(captures: Sequence[Capture], out: str | Path, *, source: str) -> ClipData:
    """Write clips as a data folder, at 30 frames a second."""
    require(bool(captures), f"{out}: there are no clips to write")
    features = {name: folders.table(np.float32, f"reshape to {x}") for name, x in _SHAPES.items()}
    features |= {name: tfds.features.Text() for name in _LABELS}
    metadata = _Metadata(format=FORMAT, source=source)
    metadata.meshes, groups = {}, split_captures(captures).items()
    splits: dict = {k: enumerate(_record(c, metadata.meshes) for c in v) for k, v in groups}
    folders.build(Path(out), "rog_clips", f"Clips from {source}.", features, metadata, splits)
    return open_clips(out)


def _detect(source: Path, notify: Notify) -> str:
    files = files_under(source)
    found = {kind: paths for kind, module in READERS.items() if (paths := module.clip_files(files))}
    require(
        bool(found),
        f"{source}: found no clips that jaxgen knows under it; name the data set with --from "
        f"({', '.join(READERS)}) to see which files it needs",
    )
    advice = f"choose with --from {' or --from '.join(found)}"
    clear = not {"npz", "people"} & {*found} or len(found) == 1
    require(clear, f"{source}: it holds several data sets; {advice}")
    # The others are OMOMO in three forms. Its own files are whole, unless they are loose records.
    official = any(path.suffix == ".p" for path in found.get("omomo", []))
    kind = (
        "omomo"
        if official
        else min(found, key=("chois", "intermimic", "omomo", "npz", "people").index)
    )
    for other, paths in found.items():
        if other != kind:
            notify(f"reading the {kind} files, and not {paths[0]}; --from {other} reads that kind")
    return kind


def prepare(
    source: str | Path,
    out: str | Path,
    *,
    kind: str | None = None,
    force: bool = False,
    notify: Notify = warnings.warn,
) -> ClipData:
    """Turn the clips found anywhere under `source` into the data folder `out`.

    `kind` is one of `READERS`, and is told from the files if left out. `notify` is given a line
    for each thing that was skipped.
    """
    known = kind is None or kind.lower() in READERS
    require(known, f"unknown data set {kind!r}; --from takes {', '.join(READERS)}")
    with folders.claimed(Path(out), force=force):
        reader = READERS[kind.lower() if kind else _detect(Path(source), notify)]
        data = write_clips(reader.read_captures(source, notify=notify), out, source=reader.SOURCE)
    if "train" not in data.sizes:
        notify(f"no train split: every clip is of a test subject ({', '.join(TEST_SUBJECTS)})")
    if "test" not in data.sizes:
        notify(f"no test split: no sentence has {HOLD_OUT_EVERY} clips, so none is held out")
    return data
