import numpy as np

from jaxgen.data.batches import batches


def test_each_epoch_is_a_new_shuffle_and_any_step_can_come_first():
    examples = [{"x": np.float32(i)} for i in range(12)]
    batch_at = batches(examples, 4, seed=1)
    epochs = np.array([batch_at(step)["x"] for step in range(6)]).reshape(2, 12)
    np.testing.assert_array_equal(np.sort(epochs), [np.arange(12)] * 2)
    assert (epochs[0] != epochs[1]).any()
    np.testing.assert_array_equal(batches(examples, 4, seed=1)(5)["x"], epochs[1, 8:])
