"""A data folder is one version of a TFDS data set, in ArrayRecord files."""

import contextlib
import dataclasses
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import tensorflow_datasets as tfds

from jaxgen.errors import InputError, require
from jaxgen.io import atomic
from jaxgen.io.documents import naming, read_json, require_format

_METADATA = "metadata.json"


def check_destination(out: Path, *, force: bool) -> None:
    """Refuse to replace a data folder without `force`, and anything else even with it."""
    with naming(out):
        if out.exists() and any(out.iterdir()):
            is_data = (out / "dataset_info.json").exists()
            require(is_data, "this folder holds other files and no data set; choose another --out")
            require(force, "it holds a data set already; pass --force to replace it")


def table(dtype: type, doc: str) -> tfds.features.Tensor:
    """The feature for an array of any size, flattened."""
    return tfds.features.Tensor(shape=(None,), dtype=dtype, encoding="bytes", doc=doc)


def build(
    out: Path,
    name: str,
    description: str,
    features: dict[str, Any],
    metadata: tfds.core.MetadataDict,
    splits: dict[str, Iterable[tuple[str | int, dict[str, Any]]]],
) -> None:
    """Write each split's keyed records into the folder `out`, as the data set `name`."""
    about = {"description": description, "features": tfds.features.FeaturesDict(features)}

    class Builder(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
        VERSION = tfds.core.Version("1.0.0")

        def _info(self) -> tfds.core.DatasetInfo:
            return tfds.core.DatasetInfo(builder=self, metadata=metadata, **about)

        def _split_generators(self, dl_manager: Any) -> dict[str, Any]:
            return {split: self._generate_examples(split) for split in splits}

        def _generate_examples(self, split: str) -> Iterator[Any]:
            yield from splits[split]

    Builder.name, offline = name, tfds.download.DownloadConfig(try_download_gcs=False)
    with atomic.new_folder(out) as scratch:
        builder = Builder(data_dir=scratch.with_name("tfds"), file_format="array_record")
        # TFDS announces a download, and a path that is only scratch.
        with contextlib.redirect_stdout(io.StringIO()):
            tfds.disable_progress_bar()
            builder.download_and_prepare(download_config=offline)
        Path(builder.data_dir).rename(scratch)


def open_folder(folder: Path, expected_format: str) -> tfds.core.DatasetBuilder:
    """Open a data folder whose metadata has the given `format`."""
    with naming(folder):
        require(folder.exists(), "no such folder")
        require((folder / _METADATA).is_file(), "not a data set; make one with `prepare`")
        require_format(read_json(folder / _METADATA), expected_format)
        try:
            return tfds.builder_from_directory(folder.resolve())
        except Exception as error:  # TFDS raises protobuf's, JSON's and its own errors.
            raise InputError(f"the data set is damaged ({error}); run `prepare` again") from None


@dataclasses.dataclass(frozen=True)
class DataFolder:
    """A prepared data folder, opened."""

    folder: Path
    builder: tfds.core.DatasetBuilder

    @property
    def source(self) -> str:
        return self.builder.info.metadata["source"]

    @property
    def sizes(self) -> dict[str, int]:
        """The number of records in each split that has any."""
        return {name: split.num_examples for name, split in self.builder.info.splits.items()}

    def records(self, split: str) -> Iterator[Any]:
        """Every record of a split, in its fixed shuffled order."""
        known = ", ".join(self.sizes)
        require(split in self.sizes, f"{self.folder}: no {split} split; it has {known}")
        try:
            source = self.builder.as_data_source(split)
            yield from (source[index] for index in range(len(source)))
        except (OSError, RuntimeError) as error:
            raise InputError(f"{self.folder}: the data set is damaged ({error})") from None
