"""Turn sentences into unit vectors with a pretrained encoder that runs in Flax."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import flax.errors
import jax
import jax.numpy as jnp
import numpy as np
import safetensors
from jaxtyping import Array, Bool, Float, Int
from tokenizers import Tokenizer

from jaxgen.errors import InputError, require
from jaxgen.io.documents import naming, parse, read_json
from jaxgen.rog.model.classifier import Reading
from jaxgen.rog.text.bert import Bert
from jaxgen.rog.text.clip import ClipText
from jaxgen.rog.text.files import CONFIG, TOKENIZER, WEIGHTS, locate

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# Sentences are padded to one of these lengths, in tokens, and run alone or `BATCH` at a time.
LENGTHS = (12, 18, 32, 128)
BATCH = 32

Network = Bert | ClipText
Params = dict[str, dict[str, Array]]


@functools.partial(jax.jit, static_argnums=0)
def _embed(
    network: Network, params: Params, tokens: Int[Array, "n length"], mask: Bool[Array, "n length"]
) -> tuple[Float[Array, "n width"], Float[Array, "n length state"]]:
    # Accelerators round matmuls by default, and a sentence must mean the same on all of them.
    with jax.default_matmul_precision("highest"):
        vectors, states = jax.vmap(network.apply, (None, 0, 0))({"params": params}, tokens, mask)
    lengths = jnp.linalg.norm(jnp.asarray(vectors), axis=-1, keepdims=True)
    return vectors / lengths, jnp.asarray(states)


def _lengths(network: Network) -> list[int]:
    return sorted({min(length, network.max_position_embeddings) for length in LENGTHS})


def _pad(rows: Sequence[Sequence[int]], count: int, length: int) -> tuple[np.ndarray, np.ndarray]:
    tokens, used = np.zeros((count, length), np.int32), np.ones(count, np.int32)
    for index, row in enumerate(rows):
        tokens[index, : len(row)], used[index] = row, len(row)
    return tokens, np.arange(length) < used[:, None]


@dataclasses.dataclass(frozen=True, eq=False)
class TextEncoder:
    """A frozen sentence encoder. `name` is the hub name or the folder that it came from."""

    name: str
    width: int
    network: Network = dataclasses.field(repr=False)
    params: Params = dataclasses.field(repr=False)
    tokenizer: Tokenizer = dataclasses.field(repr=False)

    def _tokens(self, sentence: str) -> list[int]:
        advice = 'say what the person does, such as "Pick up the box."'
        worded = any(map(str.isalpha, sentence))
        require(worded, f"the sentence {sentence!r:.40} has no words; {advice}")
        # Undecodable bytes of a command line arrive as surrogates, which the tokenizer refuses.
        tokens = self.tokenizer.encode(sentence.encode(errors="replace").decode()).ids
        limit = _lengths(self.network)[-1]
        require(
            len(tokens) <= limit,
            f"the sentence {sentence[:40] + '...'!r} has {len(tokens)} tokens (words, parts of "
            f"words and marks), and the limit is {limit}; shorten it",
        )
        return tokens

    def encode(self, sentences: Sequence[str]) -> Float[np.ndarray, "n width"]:
        """One float32 unit vector a sentence."""
        vectors = [reading.vector for reading in self.read(sentences)]
        return np.array(vectors, np.float32).reshape(-1, self.width)

    def read(self, sentences: Sequence[str]) -> list[Reading]:
        """Each sentence's vector and token states, which the other sentences don't affect."""
        if isinstance(sentences, str):
            raise TypeError("this takes a sequence of sentences, not one string")
        tokens = {sentence: self._tokens(sentence) for sentence in dict.fromkeys(sentences)}
        buckets: dict[int, list[str]] = {}
        lengths = _lengths(self.network)
        for sentence, row in tokens.items():
            buckets.setdefault(next(n for n in lengths if n >= len(row)), []).append(sentence)
        count = 1 if len(tokens) < BATCH else BATCH
        readings: dict[str, Reading] = {}
        for length, members in buckets.items():
            for start in range(0, len(members), count):
                batch = members[start : start + count]
                padded = _pad([tokens[sentence] for sentence in batch], count, length)
                results = jax.device_get(_embed(self.network, self.params, *padded))
                for sentence, vector, states in zip(batch, *results, strict=False):
                    readings[sentence] = Reading(vector, states[: len(tokens[sentence])])
        return [readings[sentence] for sentence in sentences]


def _read_network(path: Path) -> Network:
    with naming(CONFIG):
        config = read_json(path)
    kind = config.get("model_type") if isinstance(config, dict) else None
    advice = f"use a BERT or CLIP model, such as {DEFAULT_ENCODER}"
    supported = kind in ("bert", "clip", "clip_text_model")
    require(supported, f"the architecture {kind!r} is not supported; {advice}")
    if kind == "clip":  # The whole model's projection size overrides the text tower's.
        size = config.get("projection_dim", ClipText.projection_dim)
        config = (config.get("text_config") or {}) | {"projection_dim": size}
    module = Bert if kind == "bert" else ClipText
    fields = {}
    for field in dataclasses.fields(module):
        if field.name in config and field.name not in ("name", "parent"):
            value = config[field.name]
            try:
                fields[field.name] = parse(cast(Any, field.type), value)
            except InputError:
                raise InputError(f"{field.name} = {value!r} is not supported; {advice}") from None
    return module(**fields)


def _read_tokenizer(path: Path) -> Tokenizer:
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # It raises nothing narrower.
        raise InputError(f"{TOKENIZER} is damaged ({error}); download it again") from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _read_params(path: Path) -> Params:
    """The text model's tensors by layer, under Flax's names and in its axis order."""
    params: dict[str, dict[str, np.ndarray]] = {}
    try:
        with safetensors.safe_open(path, "numpy") as file:
            for key in file.keys():  # noqa: SIM118 (it is no dict)
                bare = key.removeprefix("bert.").removeprefix("text_model.")
                layer, _, leaf = bare.rpartition(".")
                if not layer.startswith(("embeddings.", "encoder.", "final_", "text_projection")):
                    continue
                tensor = file.get_tensor(key).astype(np.float32, copy=False)
                if leaf in ("bias", "beta"):
                    leaf = "bias"
                elif tensor.ndim == 1:
                    leaf = "scale"
                elif layer.startswith("embeddings."):
                    leaf = "embedding"
                else:
                    leaf, tensor = "kernel", tensor.T
                params.setdefault(layer, {})[leaf] = tensor
    except safetensors.SafetensorError as error:
        raise InputError(f"{WEIGHTS} is damaged ({error}); download it again") from None
    return jax.device_put(params)


def load_text_encoder(name_or_folder: str | Path = DEFAULT_ENCODER) -> TextEncoder:
    """Load a BERT or CLIP model from a folder, or by its hub name, `owner/model[@revision]`.

    A model in the local Hugging Face cache loads without the network.
    """
    with naming(f"text encoder {name_or_folder}"):
        network = _read_network(locate(name_or_folder, CONFIG))
        tokenizer = _read_tokenizer(locate(name_or_folder, TOKENIZER))
        advice = "take all three files from one model"
        within = tokenizer.get_vocab_size() <= network.vocab_size
        require(within, f"{TOKENIZER} has more tokens than {CONFIG} allows; {advice}")
        params = _read_params(locate(name_or_folder, WEIGHTS))
        try:
            # Tracing checks every shape, and encoding one short sentence reuses the trace.
            result = _embed.eval_shape(network, params, *_pad([], 1, _lengths(network)[0]))
        except (flax.errors.FlaxError, TypeError) as error:
            cause = str(error).partition(" (http")[0].rstrip(".")
            raise InputError(f"{WEIGHTS} doesn't match {CONFIG} ({cause}); {advice}") from None
    return TextEncoder(str(name_or_folder), result[0].shape[-1], network, params, tokenizer)
