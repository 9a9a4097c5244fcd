import functools

import pytest

from jaxgen import act, physcene, rog
from tests.rog.text.support import hub_encoder
from tests.support import ROOT


@pytest.fixture(scope="session")
def flat():
    """A generated home."""
    return physcene.read_scene(ROOT / "examples" / "scenes" / "flat.json")


@pytest.fixture(scope="session")
def perform(flat):
    hub_encoder()
    return functools.partial(act.perform, flat, model=rog.load_model(), walker=rog.load_walker())
