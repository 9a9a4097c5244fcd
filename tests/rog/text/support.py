"""Text encoders for tests."""

import json
import string
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from tests.support import missing

WORDS = "the a it up down and pick lift carry push pull drag turn over above head floor box"


def write_tiny_encoder(folder) -> Path:
    """A random one-layer BERT, 16 wide. It knows a few words, and spells the rest in pairs."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    letters = string.ascii_lowercase
    pieces = [*letters, *(a + b for a in letters for b in letters)]
    names = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", ".", ",", *WORDS.split(), *pieces]
    names = dict.fromkeys([*names, *(f"##{piece}" for piece in pieces)])
    tokenizer = Tokenizer(models.WordPiece({name: i for i, name in enumerate(names)}))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.save(str(folder / "tokenizer.json"))

    width, inner, positions = 16, 32, 128
    config = {
        "model_type": "bert",
        "vocab_size": len(names),
        "hidden_size": width,
        "intermediate_size": inner,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "max_position_embeddings": positions,
    }
    (folder / "config.json").write_text(json.dumps(config))

    tables = {"word": len(names), "position": positions, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (n, width) for name, n in tables.items()}
    layers = {
        **{f"attention.self.{part}": (width, width) for part in ("query", "key", "value")},
        "attention.output.dense": (width, width),
        "attention.output.LayerNorm": (width,),
        "intermediate.dense": (inner, width),
        "output.dense": (width, inner),
        "output.LayerNorm": (width,),
    }
    layers = {f"encoder.layer.0.{name}": shape for name, shape in layers.items()}
    for name, shape in (layers | {"embeddings.LayerNorm": (width,)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    random = np.random.default_rng(0)
    tensors = {
        name: np.float32(random.normal(name.endswith("Norm.weight"), 0.2, shape))
        for name, shape in shapes.items()
    }
    save_file(tensors, folder / "model.safetensors", metadata={"format": "pt"})
    return folder


def hub_encoder():
    """The default encoder, from the hub or its local cache."""
    from jaxgen.errors import InputError
    from jaxgen.rog.text.encoder import load_text_encoder

    try:
        return load_text_encoder()
    except InputError as error:
        missing(str(error))
