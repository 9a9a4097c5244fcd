import numpy as np

from jaxgen.data.batches import shuffled


def test_each_epoch_is_a_new_shuffle_and_any_position_can_come_first():
    examples = [{"x": np.float32(i)} for i in range(12)]
    epochs = shuffled(examples, seed=1).read(0, np.arange(24))["x"].reshape(2, 12)
    np.testing.assert_array_equal(np.sort(epochs), [np.arange(12)] * 2)
    assert (epochs[0] != epochs[1]).any()
    late = shuffled(examples, seed=1).read(5, np.arange(20, 24))
    np.testing.assert_array_equal(late["x"], epochs[1, 8:])
