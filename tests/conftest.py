"""Keeps tests off the network, but for the text encoder's download, and holds shared fixtures."""

import os
from pathlib import Path

import pytest

from tests.support import ROOT, missing, write_procthor

os.environ.update(
    TPU_SKIP_MDS_QUERY="1",
    NO_GCE_CHECK="true",
    ENABLE_RUNTIME_UPTIME_TELEMETRY="0",
    HF_HUB_DISABLE_TELEMETRY="1",
    JAX_PLATFORMS="cpu",
)
# Or a `jaxgen train` within a worker would leave its devices to the later tests.
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "1")
if platform := os.environ.get(
    "JAXGEN_TEST_PLATFORM"
):  # Such as cuda. Subprocesses stay on the CPU.
    import jax

    jax.config.update("jax_platforms", platform)
# The text encoder stays in the user's own cache, so it is fetched once.
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
os.environ.setdefault("HF_HOME", str(_CACHE / "huggingface"))


@pytest.fixture(scope="session", autouse=True)
def private_cache():
    """Tests, commands and xdist's workers share a cache in the checkout, and not the user's."""
    from jaxgen.cli.runtime import use_compilation_cache

    os.environ["XDG_CACHE_HOME"] = str(ROOT / ".test_cache")
    use_compilation_cache()


@pytest.fixture(scope="module", autouse=True)
def room_to_compile():
    """Each compiled kernel is mapped into memory, and XLA aborts at Linux's 65,530 mappings."""
    maps = Path("/proc/self/maps")
    if maps.exists() and maps.read_bytes().count(b"\n") > 35_000:
        import jax

        jax.clear_caches()


@pytest.fixture(scope="session")
def model():
    from jaxgen import physcene

    return physcene.load_model("procthor")


@pytest.fixture(scope="session")
def homes():
    from jaxgen import physcene

    return physcene.load_model("homes")


@pytest.fixture(scope="session")
def public_scenes() -> Path:
    folder = ROOT.parent / "shared" / "data" / "scenes"
    if not folder.is_dir():
        missing(f"needs the ProcTHOR and Sweet Home 3D data in {folder}")
    return folder


@pytest.fixture(scope="session")
def public_shapes() -> Path:
    folder = ROOT.parent / "shared" / "data" / "shapes"
    if not folder.is_dir():
        missing(f"needs the Quaternius and Khronos shapes in {folder}")
    return folder


@pytest.fixture(scope="session")
def procthor_rooms(public_scenes, tmp_path_factory):
    from jaxgen.physcene.datasets.rooms import prepare

    return prepare(public_scenes, tmp_path_factory.mktemp("procthor") / "data")


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory) -> Path:
    """A data folder of 40 generated one-room houses."""
    from jaxgen.physcene.datasets.rooms import prepare

    folder = tmp_path_factory.mktemp("tiny")
    return prepare(write_procthor(folder / "source", houses=40), folder / "data").folder
