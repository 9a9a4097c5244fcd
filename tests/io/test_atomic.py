import pytest

from jaxgen.io import atomic


def test_a_failed_folder_leaves_the_old_one_and_nothing_else(tmp_path):
    atomic.write_bytes(tmp_path / "out" / "a", b"old")
    with pytest.raises(RuntimeError), atomic.new_folder(tmp_path / "out") as scratch:
        atomic.write_bytes(scratch / "a", b"new")
        raise RuntimeError
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "a"]
    assert (tmp_path / "out" / "a").read_bytes() == b"old"
