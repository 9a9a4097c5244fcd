"""The paper's guidance, in sampling and in its training objective."""

import jax
from jaxtyping import Array, ArrayLike

from jaxgen.checks import check_shapes
from jaxgen.diffusion import Guide, Step, during, energy_guide, mean_shift_weight
from jaxgen.diffusion.schedules import posterior
from jaxgen.physcene.model.codec import Rows
from jaxgen.physcene.model.known import Known, decode_known
from jaxgen.physcene.model.layout import Floor, check_floor
from jaxgen.physcene.model.trained import Model
from jaxgen.physcene.paper.energies import paper_energy


def is_guided(model: Model, step: Step) -> Array:
    """Like the authors' code, guidance acts only at low noise. Earlier, boxes are blends of several
    places, and a step is wide enough to throw them through a wall."""
    return step.now.ratio < model.config.paper_guidance.below_ratio


def paper_guide(
    model: Model,
    floor: Floor,
    *,
    collision: ArrayLike | None = None,
    walls: ArrayLike | None = None,
    reach: ArrayLike | None = None,
    known: Known | None = None,
) -> Guide:
    """The paper's shift of each step's mean, by variance times the gradient of its three terms.

    Their weights may be traced, and default to those of `config.paper_guidance`.
    """
    given = {"collision": collision, "walls": walls, "reach": reach}
    weights = {term: weight for term, weight in given.items() if weight is not None}
    check_floor(floor)
    check_shapes({term: (weight, "") for term, weight in weights.items()})

    def energy(clean: Rows) -> Array:
        layout, needs = decode_known(model, clean, floor, known)
        return paper_energy(layout, floor, model.config.paper_guidance, needs.margins, **weights)

    return during(energy_guide(energy, mean_shift_weight(1.0)), lambda step: is_guided(model, step))


def guided_target(model: Model, clean: Rows, noisy: Rows, step: Step, floor: Floor) -> Rows:
    """The x0 whose noise is eps - lambda Sigma g, the target of the paper's guided objective."""

    def energy(point: Rows) -> Array:
        estimate = model.denoiser(floor)(jax.random.key(0), point, step)
        return paper_energy(model.codec.decode(estimate, floor), floor, model.config.paper_guidance)

    shift = model.config.loss.guided * posterior(step).variance * -jax.grad(energy)(noisy)
    return clean + is_guided(model, step) * step.now.ratio * shift
