import numpy as np
import pytest

from jaxgen.parallel import batch_map, data_mesh


def test_any_count_of_samples_is_one_trace():
    traces = []

    def f(shared, one):
        traces.append(1)
        return {"sum": shared["offset"] + one["x"].sum()}

    mapped = batch_map(f, data_mesh(), chunk=4)
    for count in (1, 4, 11):
        x = np.arange(count * 2.0).reshape(count, 2)
        np.testing.assert_array_equal(mapped({"offset": 0.5}, {"x": x})["sum"], x.sum(axis=1) + 0.5)
    assert len(traces) == 1


def test_ragged_samples_are_refused():
    with pytest.raises(ValueError, match="leading axis"):
        batch_map(lambda shared, one: one, data_mesh(), 2)(None, (np.zeros(2), np.zeros(3)))
