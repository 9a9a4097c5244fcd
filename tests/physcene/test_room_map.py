import jax
import numpy as np

from jaxgen.parallel import data_mesh
from jaxgen.physcene.pipeline.room_map import RoomMap


def test_any_count_shares_one_trace_and_padding_is_not_run():
    traces, calls = [], []

    def scaled(factor, room):
        traces.append(1)
        jax.debug.callback(calls.append, room["x"])
        return factor * room["x"]

    run = RoomMap(scaled, data_mesh(), chunk=4)
    for count in (1, 4, 6):
        values = np.arange(count, dtype=np.float32)
        np.testing.assert_array_equal(run(np.float32(3), {"x": values}), 3 * values)
    jax.effects_barrier()
    assert len(traces) == 1 and len(calls) == 1 + 4 + 6
