"""Model folders: `model.json` (config and statistics), `weights.safetensors` and a card."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy
from flax import traverse_util

from jaxgen.errors import InputError, require
from jaxgen.io import atomic
from jaxgen.io.copies import on_disk
from jaxgen.io.documents import naming, parse, read_json, require_format
from jaxgen.io.storage import path_of

FORMAT = "jaxgen.model/1"
MANIFEST, WEIGHTS, CARD = "model.json", "weights.safetensors", "README.md"
IN_WORKDIR = "model"


@dataclasses.dataclass(frozen=True)
class Manifest:
    """What `model.json` holds. `step` is the training step that the weights come from."""

    method: str
    step: int
    config: dict[str, Any]
    statistics: dict[str, Any]
    format: str = FORMAT


def write(folder: Path, manifest: Manifest, params: Any, card: str, *, dtype: str) -> None:
    """Write or update a model folder. The manifest comes last, as it marks the folder whole."""
    flat = traverse_util.flatten_dict(params, sep="/")
    tensors = {name: np.ascontiguousarray(value, dtype) for name, value in flat.items()}
    atomic.write_bytes(folder / WEIGHTS, safetensors.numpy.save(tensors))
    atomic.write_bytes(folder / CARD, card.encode())
    text = json.dumps(dataclasses.asdict(manifest), separators=(",", ":"))
    atomic.write_bytes(folder / MANIFEST, text.encode() + b"\n")


def locate(path: Path) -> Path:
    """The model folder that `path` is, or that the training workdir at `path` holds."""
    path = path_of(path)
    for folder in (path, path / IN_WORKDIR):
        if (folder / MANIFEST).exists():
            return on_disk(folder)
    require(path.exists(), f"{path}: no such folder")
    raise InputError(f"{path}: not a model folder or a workdir with a checkpoint (no {MANIFEST})")


def read_manifest(folder: Path, method: str) -> Manifest:
    with naming(folder / MANIFEST):
        document = read_json(folder / MANIFEST)
        require_format(document, FORMAT)
        manifest = parse(Manifest, document)
        require(manifest.method == method, f"this is a {manifest.method} model, not a {method} one")
    return manifest


def read_weights(folder: Path, expected: Any) -> Any:
    """The parameters in float32, checked against the tree of shapes `expected`."""
    with naming(folder / WEIGHTS):
        try:
            tensors = safetensors.numpy.load((folder / WEIGHTS).read_bytes())
        except safetensors.SafetensorError as error:
            raise InputError(f"the weights are damaged: {error}") from None
        wanted = {k: v.shape for k, v in traverse_util.flatten_dict(expected, sep="/").items()}
        for name in sorted(wanted.keys() | tensors.keys()):
            fits = name in tensors and tensors[name].shape == wanted.get(name)
            require(fits, f"{name} does not fit the config in {MANIFEST}")
            require(bool(np.isfinite(tensors[name]).all()), f"{name} holds NaN or infinity")
    flat = {name: value.astype(np.float32) for name, value in tensors.items()}
    return jax.device_put(traverse_util.unflatten_dict(flat, sep="/"))
