"""R-precision and FID, in the space of a trained evaluator."""

from collections.abc import Sequence

import jax
import numpy as np

from jaxgen.data.distances import frechet_distance
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.model.networks import Prompt
from jaxgen.rog.model.trained import Network
from jaxgen.rog.pipeline.animation import read_text

LABELS = {"top1": "R-precision, top 1", "top3": "R-precision, top 3", "fid": "FID"}

_POOL, _SHUFFLES = 32, 50
_embed = jax.jit(Network.apply)


def embed(evaluator: Network, motions: Sequence[Motion]) -> tuple[np.ndarray, np.ndarray]:
    """The vectors of the motions, and of their sentences. A long clip is cut short."""
    pairs = []
    for motion in motions:
        keys = motion.joints[:: evaluator.config.data.stride][: evaluator.length].astype(np.float32)
        text = read_text(evaluator, motion.text)
        fields: tuple = text, np.zeros((3, 24), np.float32), np.int32(len(keys))
        padded = keys.take(np.arange(evaluator.length), axis=0, mode="clip")
        pairs.append(_embed(evaluator, padded.T, Prompt(*fields)))
    motion_vectors, text_vectors = np.array(pairs, float).swapaxes(0, 1)
    return motion_vectors, text_vectors


def r_precision(motions: np.ndarray, texts: np.ndarray, top: int) -> float:
    """How often a sentence's own motion is among the `top` nearest of 32, over random draws.

    Motions of one sentence compete with each other, so repeated sentences lower the score.
    """
    rng, hits = np.random.default_rng(0), []
    for _ in range(_SHUFFLES):
        pool = rng.permutation(len(motions))[:_POOL]
        distances = np.linalg.norm(texts[pool, None] - motions[pool], axis=-1)
        hits.append((distances <= distances.diagonal()[:, None]).sum(axis=1) <= top)
    return float(np.mean(hits))


def score(
    evaluator: Network, motions: Sequence[Motion], real: Sequence[Motion]
) -> dict[str, float | None]:
    vectors, texts = embed(evaluator, motions)
    enough = min(len(motions), len(real)) > 1
    fid = frechet_distance(vectors, embed(evaluator, real)[0]) if enough else None
    return {f"top{k}": r_precision(vectors, texts, k) for k in (1, 3)} | {"fid": fid}
