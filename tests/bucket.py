"""A stand-in for Google Cloud Storage, which keeps objects in a local folder.

It takes the place of gcsfs, and of TensorStore's driver. As in a real bucket, nothing is renamed,
an object appears only when it is whole, and a folder exists only while it holds an object.
"""

import io
import os
import socket

import fsspec
from etils.epath import backend
from fsspec.spec import AbstractFileSystem
from orbax.checkpoint._src.path import gcs_utils


class Bucket(AbstractFileSystem):
    protocol = ("gs", "gcs")

    def __init__(self, root):
        super().__init__()
        self.root = root

    def _entry(self, local):
        name, about = local.relative_to(self.root).as_posix(), local.stat()
        kind = "file" if local.is_file() else "directory"
        return {"name": name, "type": kind, "size": about.st_size, "mtime": about.st_mtime}

    def _exists(self, local):
        return local.is_file() or any(files for _, _, files in os.walk(local))

    def info(self, path, **options):
        local = self.root / self._strip_protocol(path)
        if not self._exists(local):
            raise FileNotFoundError(path)
        return self._entry(local)

    def ls(self, path, detail=True, **options):
        local = self.root / self._strip_protocol(path)
        entries = [self.info(path)]
        if local.is_dir():
            entries = [self._entry(child) for child in local.iterdir() if self._exists(child)]
        return entries if detail else [entry["name"] for entry in entries]

    def _open(self, path, mode="rb", **options):
        local, scratch = self.root / path, self.root / os.urandom(8).hex()
        if mode == "rb":
            return io.BytesIO(local.read_bytes())
        assert mode == "wb", "an object can't be appended to"

        class Upload(io.BytesIO):
            def close(self):
                if not self.closed:
                    local.parent.mkdir(parents=True, exist_ok=True)
                    scratch.write_bytes(self.getvalue())
                    scratch.replace(local)
                super().close()

        return Upload()

    def rm_file(self, path):
        if (local := self.root / self._strip_protocol(path)).is_file():
            local.unlink()

    def mv(self, *paths, **options):
        raise AssertionError("a bucket has no atomic rename")


def install(monkeypatch, root):
    """Send gs://NAME/... to `root`/NAME/..., and fail any attempt to reach the network."""

    def refuse(*arguments, **options):
        raise AssertionError(f"the network was reached: {arguments}")

    def local_store(path):
        return {"driver": "file", "path": f"{root}/{os.fspath(path).removeprefix('gs://')}"}

    root.mkdir(exist_ok=True)
    bucket = Bucket(root)
    monkeypatch.setenv("EPATH_USE_TF", "false")
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(fsspec, "filesystem", refuse)
    monkeypatch.setattr(backend.fsspec_backend, "_get_filesystem", lambda name: bucket)
    monkeypatch.setattr(gcs_utils, "get_kvstore_for_gcs", local_store)
    monkeypatch.setattr(gcs_utils, "_get_bucket_info", lambda name: gcs_utils._BucketInfo())
