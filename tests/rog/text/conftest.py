import pytest

from tests.rog.text.support import hub_encoder


@pytest.fixture(scope="session")
def minilm():
    return hub_encoder()
