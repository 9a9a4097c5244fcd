import importlib.util

import pytest

from tests.support import missing


@pytest.fixture(autouse=True)
def need_torch():
    if importlib.util.find_spec("diffusers") is None:
        missing("needs PyTorch and diffusers: run `make oracles`")
