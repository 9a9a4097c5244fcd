import fractions
import os
import pickle
import random
import zlib

import joblib
import numpy as np
import pytest

from jaxgen.errors import InputError
from jaxgen.io import pickles
from jaxgen.io.pickles import read_pickle


def sample():
    shared = np.arange(16.0).reshape(1, 16)
    return {
        0: {"name": "a", "betas": shared, "gender": np.array("male"), "start": np.int64(3)},
        1: {"name": np.str_("b"), "betas": shared, "flags": np.array([True, False]), "no": None},
        "fortran": np.asfortranarray(np.arange(24, dtype=np.float32).reshape(2, 3, 4)),
        "permuted": np.arange(24).reshape(2, 3, 4).transpose(1, 0, 2),
        "strided": np.arange(20, dtype=np.uint8)[::3],
        "big_endian": np.arange(3, dtype=">f8"),
        "over_a_frame": np.random.default_rng(0).normal(size=(100, 276)),
        "empty": np.zeros((0, 3)),
        "plain": [1, 2.5, (b"x", True), np.float32(0.5), np.str_("")],
    }


def assert_read_back(path):
    found = read_pickle(path)
    np.testing.assert_equal(found, sample())
    assert found["fortran"].dtype == np.float32 and found["fortran"].flags.writeable
    assert found["big_endian"].dtype.isnative
    assert found[0]["gender"].shape == () and isinstance(found[1]["betas"], np.ndarray)


@pytest.mark.parametrize("protocol", [3, 4, 5])
@pytest.mark.parametrize("dump", [pickle.dump, joblib.dump], ids=["pickle", "joblib"])
def test_reads_what_pickle_and_joblib_write(tmp_path, dump, protocol):
    with (tmp_path / "a.p").open("wb") as file:
        dump(sample(), file, protocol=protocol)
    assert_read_back(tmp_path / "a.p")


@pytest.mark.parametrize("method", ["zlib", "gzip", "bz2", "xz", "lzma"])
def test_reads_compressed_joblib_files(tmp_path, method):
    joblib.dump(sample(), tmp_path / "a.p", compress=(method, 1))
    assert_read_back(tmp_path / "a.p")


def test_reads_files_from_before_joblib_aligned_its_arrays_and_numpy_2(tmp_path, monkeypatch):
    wrapper = joblib.numpy_pickle.NumpyArrayWrapper
    initialise = wrapper.__init__

    def unaligned(self, *arguments, **options):
        initialise(self, *arguments, **options)
        del self.numpy_array_alignment_bytes

    monkeypatch.setattr(wrapper, "__init__", unaligned)
    path = tmp_path / "a.p"
    joblib.dump(sample(), path, protocol=3)
    path.write_bytes(path.read_bytes().replace(b"numpy._core.", b"numpy.core."))
    assert b"alignment" not in path.read_bytes() and b"numpy.core." in path.read_bytes()
    assert_read_back(path)


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("dump", [pickle.dump, joblib.dump], ids=["pickle", "joblib"])
@pytest.mark.parametrize(
    ("wrap", "cause"),
    [
        (lambda item: {"a": item}, r"names '\w+\.mkdir', which could run code"),
        (lambda item: np.array([item], object), "only numbers and strings"),
        (lambda item: np.array([(item,)], [("field", object)]), "only numbers and strings"),
        (lambda item: fractions.Fraction(1, 2), "fractions.Fraction"),
    ],
    ids=["call", "object array", "object field", "class"],
)
def test_runs_nothing_that_a_file_names(tmp_path, dump, wrap, cause):
    with (tmp_path / "a.p").open("wb") as file:
        dump(wrap(MakesFolder(tmp_path / "made")), file)
    with pytest.raises(InputError, match=f"a.p: .*{cause}"):
        read_pickle(tmp_path / "a.p")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "cut short"),
        (b"<html>Quota exceeded</html>", "not a pickle"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"\x04\x22\x4d\x18rest", "LZ4"),
        (b"\x80\x04cnumpy\nload\n.", "numpy.load"),
        (b"\x80\x04cnumpy\ndtype\n}b.", "sets the state"),
        (b"\x80\x04\x82\x01.", "extension"),
        (b"\x80\x05\x96" + (2**40).to_bytes(8, "little"), "cut short"),
    ],
)
def test_says_what_is_wrong_with_a_file(tmp_path, content, cause):
    (tmp_path / "a.p").write_bytes(content)
    with pytest.raises(InputError, match=f"a.p: .*{cause}"):
        read_pickle(tmp_path / "a.p")


@pytest.mark.parametrize("compress", [0, 3])
def test_a_file_cut_anywhere_is_an_input_error(tmp_path, compress):
    path = tmp_path / "a.p"
    joblib.dump(sample(), path, compress=compress)
    content = path.read_bytes()
    for end in [*random.Random(0).sample(range(2000), 40), len(content) // 2, len(content) - 1]:
        path.write_bytes(content[:end])
        with pytest.raises(InputError, match=r"a\.p: "):
            read_pickle(path)


def test_refuses_a_file_that_expands_too_far(tmp_path, monkeypatch):
    monkeypatch.setattr(pickles, "ALWAYS_ALLOWED_BYTES", 2**20)
    (tmp_path / "a.p").write_bytes(zlib.compress(pickle.dumps(bytes(2**22))))
    with pytest.raises(InputError, match="expands to over 1 MiB"):
        read_pickle(tmp_path / "a.p")
