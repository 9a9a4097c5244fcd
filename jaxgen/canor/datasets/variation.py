"""New bodies and poses from a training individual's skeleton."""

import functools

import numpy as np
from jaxtyping import Float

from jaxgen.canor.config import DataConfig
from jaxgen.canor.datasets.generation.people import draw_stance
from jaxgen.canor.datasets.individual import Individual
from jaxgen.canor.datasets.postures import Anatomy, draw_posture, find_anatomy
from jaxgen.canor.datasets.skeleton import Skeleton


class Varier:
    """Draws frames of one individual, which has a skeleton, in one new body at a time."""

    def __init__(self, individual: Individual, skeleton: Skeleton, config: DataConfig) -> None:
        self._rest, self._skeleton, self._config = individual.frames[0], skeleton, config
        self._is_person = individual.person
        shares = skeleton.weights[self._rest.faces].sum(axis=1).T @ self._rest.areas
        carried = skeleton.below.T @ shares / shares.sum()
        chains = skeleton.chains
        # A joint that carries much of the body bends little.
        self._freedom = (1 - carried[chains]) ** 3
        self._links = np.bincount(chains)[chains]
        # A limb's two sides have one place here, and so grow alike.
        places = skeleton.centres(self._rest.vertices) - self._rest.centroid
        places = np.c_[np.abs(places[:, 0]), places[:, 1:]] / np.sqrt(self._rest.areas.sum())
        self._places, self._limbs = places, places[chains]

    @functools.cached_property
    def _anatomy(self) -> Anatomy | None:
        return find_anatomy(self._skeleton, self._rest.vertices)

    def _growth(self, rng: np.random.Generator) -> np.ndarray:
        """A factor for each bone: mostly its limb's, and partly smooth over the body."""

        def waves(places: np.ndarray, frequency: float) -> np.ndarray:
            phases = places @ rng.normal(0, frequency, (3, 4)) + rng.uniform(0, 2 * np.pi, 4)
            return np.cos(phases).sum(axis=1) / np.sqrt(2)

        ripple = 0.7 * waves(self._limbs, 8) + 0.6 * waves(self._places, 4)
        return np.exp(self._config.reshape * ripple)

    def _bends(self, rng: np.random.Generator, strength: float) -> Float[np.ndarray, "bones 3"]:
        """Each limb curls as a whole, and each of its joints a little more on its own."""
        curls, own = rng.normal(size=(2, len(self._links), 3))
        links = self._links[:, None]
        angles = curls[self._skeleton.chains] / links + 0.7 * own / np.sqrt(links)
        return strength * self._freedom[:, None] * self._config.bend * angles

    def frames(
        self, rng: np.random.Generator, chosen: np.ndarray
    ) -> Float[np.ndarray, "frames vertices 3"]:
        """The `chosen` frames, varied. Some give way to postures; all do if there are no clips."""
        skeleton, config = self._skeleton, self._config
        growth = rng.random() * (0.3 if self._is_person else 1)
        factors = self._growth(rng) ** growth, self._growth(rng) ** growth
        rest, pivots = skeleton.reshaped(self._rest.vertices, *factors)
        clips, frames = len(skeleton.motions) > 1, []
        for index, frame in enumerate(chosen):
            source = index == 0 and rng.random() < 0.85
            angles = self._bends(rng, rng.random() ** (2 if clips else 1) * (0.5 if source else 1))
            allowed = not source and config.postures > 0
            posture = allowed and (rng.random() < config.postures or not clips)
            if self._is_person:
                at_rest = source and rng.random() < 0.65
                angles = angles / 4 + (0 if at_rest else draw_stance(rng, pivots, standing=source))
            elif posture and self._anatomy is not None:
                frame, angles = 0, angles / 2 + draw_posture(rng, skeleton, self._anatomy)
            frames.append(skeleton.posed(rest, pivots, frame, angles))
        return np.array(frames)
