"""Read other people's pickles and joblib files without running anything that they name.

A file may hold Python's plain values, and NumPy arrays of numbers or strings. Even NumPy's own
constructors are kept from it: each global that it may name is a stand-in, which makes an array
from bytes. Arrays of objects, which joblib stores as a pickle inside the pickle, are refused.
"""

import bz2
import functools
import io
import lzma
import math
import os
import pickle
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

import numpy as np

from jaxgen.errors import InputError, require
from jaxgen.io.documents import naming

MAX_EXPANSION, ALWAYS_ALLOWED_BYTES = 50, 2**28
"""A compressed file may grow to this many times its size, or to this size."""

_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"\x78": zlib.decompressobj,
    b"\x1f\x8b": functools.partial(zlib.decompressobj, 16 + zlib.MAX_WBITS),
    b"BZh": bz2.BZ2Decompressor,
    b"\xfd7zXZ": lzma.LZMADecompressor,
    b"\x5d\x00": lzma.LZMADecompressor,
}
_LZ4 = b"\x04\x22\x4d\x18"


class _Pending:
    """What a pickle makes first, and gives its state later. `finish(state)` is the real thing."""

    def __init__(self, finish: Callable[[Any], Any]) -> None:
        self.finish, self.value = finish, self


class _Inline:
    """joblib's note that an array's bytes follow it in the file."""


class _Memo(dict[int, Any]):
    """A value is remembered before it has its state, and must be recalled with it."""

    def __getitem__(self, key: int) -> Any:
        found = super().__getitem__(key)
        return found.value if isinstance(found, _Pending) else found


def _dtype(code: str, *flags: bool) -> _Pending:
    problem = f"it holds an array of type {code!r:.20}, and only numbers and strings are read"
    require(bool(re.fullmatch(r"[biufcSU]\d+", code)), problem)
    return _Pending(lambda state: np.dtype(code).newbyteorder(state[1]))


def _array(content: Any, dtype: Any, shape: Any, order: str, axes: Any = None) -> np.ndarray:
    if not isinstance(content, bytes | bytearray) or not isinstance(dtype, np.dtype):
        raise ValueError("an array lacks its bytes or its type")
    flat = np.frombuffer(content, dtype).astype(dtype.newbyteorder("="))
    if order == "K":
        return flat.reshape(shape).transpose(axes)
    return flat.reshape(shape, order="F" if order == "F" else "C")


def _reconstruct(*placeholders: Any) -> _Pending:
    return _Pending(lambda state: _array(state[4], state[2], state[1], "F" if state[3] else "C"))


def _scalar(dtype: np.dtype, content: bytes) -> Any:
    return _array(content, dtype, (), "C")[()] if content else dtype.type()


_STAND_INS = {
    "numpy.dtype": _dtype,
    "numpy.ndarray": "only ever an argument",
    "numpy.core.multiarray._reconstruct": _reconstruct,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _array,
    "joblib.numpy_pickle.NumpyArrayWrapper": _Inline,
}


class _Reader(pickle._Unpickler):
    """The unpickler written in Python, because only its opcodes can be replaced."""

    stack: list[Any]
    read: Callable[[int], bytes]

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self.file, self.memo = file, _Memo()
        self.size = file.seek(0, os.SEEK_END)
        file.seek(0)

    def find_class(self, module: str, name: str) -> Any:
        key = f"{module}.{name}".replace("numpy._core.", "numpy.core.")
        danger = "which could run code; only plain values and arrays are read"
        require(key in _STAND_INS, f"it names {key!r:.80}, {danger}")
        return _STAND_INS[key]

    def get_extension(self, code: int) -> None:
        raise InputError("it names a registered extension, which could run code")

    def _take(self, read: Callable[[int], bytes], count: int) -> bytes:
        """Exactly `count` bytes. A damaged count must not be allocated before it is found out."""
        if not 0 <= count <= self.size or len(content := read(count)) != count:
            raise EOFError
        return content

    def _inline_array(self, state: dict[str, Any]) -> np.ndarray:
        if state.get("numpy_array_alignment_bytes") is not None:  # Since joblib 1.2.
            self._take(self.file.read, self._take(self.file.read, 1)[0])
        dtype, shape = state["dtype"], tuple(map(int, state["shape"]))
        content = self._take(self.file.read, math.prod(shape) * dtype.itemsize)
        return _array(content, dtype, shape, state["order"])

    def _build(self) -> None:
        state, target = self.stack.pop(), self.stack.pop()
        if isinstance(target, _Inline):
            self.stack.append(self._inline_array(state))
        else:
            require(isinstance(target, _Pending), "it sets the state of something that is no array")
            target.value = target.finish(state)
            self.stack.append(target.value)

    def _bytearray(self) -> None:
        self.stack.append(bytearray(self._take(self.read, int.from_bytes(self.read(8), "little"))))

    dispatch: ClassVar[dict[int, Callable[[Any], None]]] = pickle._Unpickler.dispatch | {
        pickle.BUILD[0]: _build,
        pickle.BYTEARRAY8[0]: _bytearray,
    }


def _expanded(file: BinaryIO) -> BinaryIO:
    start = file.read(8)
    file.seek(0)
    require(not start.startswith(_LZ4), "it is compressed with LZ4; save it again with zlib")
    require(not start.startswith(b"version "), "it is a Git LFS pointer; run `git lfs pull`")
    for prefix, make in _DECOMPRESSORS.items():
        if start.startswith(prefix):
            packed, decompressor = file.read(), make()
            limit = max(MAX_EXPANSION * len(packed), ALWAYS_ALLOWED_BYTES)
            content = decompressor.decompress(packed, limit + 1)
            require(len(content) <= limit, f"it expands to over {limit >> 20} MiB")
            if not decompressor.eof:
                raise EOFError
            return io.BytesIO(content)
    return file


def read_pickle(path: Path) -> Any:
    """The content of a file from Python 3's `pickle.dump` or `joblib.dump`, compressed or not."""
    with naming(path), path.open("rb") as file:
        try:
            return _Reader(_expanded(file)).load()
        except InputError:
            raise
        except EOFError:
            raise InputError("the file is cut short") from None
        except Exception as error:  # Unpickling raises whatever bad bytes lead to.
            raise InputError(f"not a pickle, or a damaged one ({error!r:.80})") from None
