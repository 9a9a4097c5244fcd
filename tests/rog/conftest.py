import pytest

from jaxgen import rog
from tests.rog.text.support import hub_encoder
from tests.support import ROOT


@pytest.fixture(scope="session")
def shipped():
    hub_encoder()
    return rog.load_model()


@pytest.fixture(scope="session")
def crate():
    return rog.read_object(ROOT / "examples" / "objects" / "crate.obj")
