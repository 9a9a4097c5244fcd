"""Find a pretrained model's files in a folder, in the local Hugging Face cache, or on the hub."""

from collections.abc import Mapping
from pathlib import Path

import huggingface_hub

from jaxgen.errors import InputError, require


def find_file(
    source: str | Path, file: str, *, needed: str, revisions: Mapping[str, str] | None = None
) -> Path:
    """The path of `file` in a folder, or in a hub model named `owner/model[@revision]`.

    `needed` lists the model's files, for messages. `revisions` gives some models' defaults.
    """
    folder = Path(source).expanduser()
    if isinstance(source, Path) or source.startswith((".", "/", "~")) or folder.is_dir():
        require(folder.is_dir(), f"no such folder; give a hub name, or a folder with {needed}")
        require((folder / file).is_file(), f"{file} is missing; the folder must hold {needed}")
        return folder / file
    name, _, given = source.partition("@")
    revision = given or (revisions or {}).get(name)
    try:
        # A download asks the hub for news even when it has the file, so look in the cache first.
        cached = huggingface_hub.try_to_load_from_cache(name, file, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(huggingface_hub.hf_hub_download(name, file, revision=revision))
    except Exception as error:  # The client passes on its HTTP library's errors, whichever it uses.
        cause = str(error).strip().partition("\n")[0].partition(". ")[0]
        raise InputError(
            f"can't fetch {file} from the Hugging Face hub ({cause}). Check the name, the "
            f"connection and that HF_HUB_OFFLINE is unset, or give a folder with {needed}"
        ) from None
