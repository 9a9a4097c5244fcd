"""Compile a traced program, and report its memory, its work and an estimate of its time."""

import math
import re
from collections.abc import Mapping
from typing import Any

import jax

from jaxgen.parallel.ahead.costs import Traffic, collectives, matmul_flops
from jaxgen.parallel.ahead.tpus import Tpu

FORMAT = "jaxgen.compile/1"

_HOP_SECONDS = 1e-6
_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}


def communication_seconds(traffic: Mapping[str, Traffic], tpu: Tpu, shards: int = 1) -> float:
    """Ring collectives over every axis of a slice at once; then the sums, between slices.

    A reduce-scatter's input is `shards` times its result.
    """
    axes = [(n, wraps) for n, wraps in zip(tpu.shape, tpu.wraps, strict=True) if n > 1]
    bandwidth = tpu.chip.link * sum(1 + wraps for _, wraps in axes) or math.inf
    latency = _HOP_SECONDS * sum(n // 2 if wraps else n - 1 for n, wraps in axes)
    chips, seconds = tpu.chips // tpu.slices, 0.0
    for kind, (runs, size) in traffic.items():
        passes = 2 if kind == "all-reduce" else 1
        size *= shards if kind == "reduce-scatter" else 1
        seconds += passes * (size * (1 - 1 / chips) / bandwidth + runs * latency)
        if "reduce" in kind:
            seconds += 2 * size / chips * (1 - 1 / tpu.slices) / tpu.chip.network
    return seconds


def bytes_a_device(tree: Any) -> int:
    """What one device holds of some sharded arrays, or of their shapes."""
    leaves = jax.tree.leaves(tree)
    return sum(math.prod(x.sharding.shard_shape(x.shape)) * x.dtype.itemsize for x in leaves)


def _peak_bytes(compiled: Any, *, simulated: bool) -> int:
    memory = compiled.memory_analysis()
    if not simulated:
        return memory.peak_memory_in_bytes
    # On a CPU, the peak leaves out the temporary arrays.
    kept = memory.argument_size_in_bytes + memory.output_size_in_bytes - memory.alias_size_in_bytes
    return kept + memory.temp_size_in_bytes


def report(traced: Any, tpu: Tpu, *, simulated: bool, shards: int = 1) -> dict[str, Any]:
    """Compile `jit(...).trace(...)`. docs/scaling.md describes the keys."""
    flops = matmul_flops(traced.jaxpr) / tpu.chips
    known = {
        "format": FORMAT,
        "compiler": "cpu" if simulated else "libtpu",
        "chips": tpu.chips,
        "capacity_bytes": tpu.chip.memory,
        "flops": flops,
    }
    try:
        compiled = traced.lower().compile()
    except jax.errors.JaxRuntimeError as error:
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        used = re.search(r"Used ([\d.]+)([KMGT]?)", str(error))
        memory = round(float(used[1]) * _UNITS[used[2]]) if used else None
        refusal = str(error).partition("\n")[0]
        return known | {"fits": False, "memory_bytes": memory, "collectives": {}, "error": refusal}

    memory, traffic = _peak_bytes(compiled, simulated=simulated), collectives(compiled.as_text())
    computing, talking = flops / tpu.chip.flops, communication_seconds(traffic, tpu, shards)
    return known | {
        "fits": memory <= tpu.chip.memory,
        "memory_bytes": memory,
        "collectives": {k: {"count": runs, "bytes": size} for k, (runs, size) in traffic.items()},
        "estimate": {
            "matmul_seconds": computing,
            "communication_seconds": talking,
            "least_seconds": max(computing, talking),
            "communication_share": talking and talking / (computing + talking),
        },
    }
