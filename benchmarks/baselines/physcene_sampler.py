"""PhyScene's sampler with full guidance in PyTorch, for a batch of rooms, on diffusers' solver."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from diffusers import DPMSolverMultistepScheduler
from torch import Tensor

from benchmarks.baselines.physcene_geometry import stacked
from benchmarks.baselines.physcene_network import Network, Setting
from benchmarks.baselines.physcene_projection import Contacts, Fixtures, Needs, Projection
from benchmarks.baselines.transformer import tensors
from jaxgen.geometry import Boxes
from jaxgen.geometry.planar import Planar
from jaxgen.physcene.model.layout import Floor, Layout
from jaxgen.physcene.model.trained import Model


def _moved(layout: Layout, shift: Planar) -> Layout:
    position, size, front = layout.boxes
    return layout._replace(boxes=Boxes(position + F.pad(stacked(shift), (0, 1)), size, front))


class Sampler:
    """The floors are encoded once. `prepare`, such as `torch.compile`, wraps the body of each loop
    and all that lies between the loops."""

    def __init__(self, model: Model, steps: int, prepare: Callable[[Any], Any]) -> None:
        noise, self._config = model.config.diffusion, model.config.full_guidance
        self._network, self._params = Network(model), tensors(model.params)
        self._projection = Projection(model, self._network)
        levels = noise.sampling_steps(steps).now
        self._ratios = tensors(levels.ratio).cpu()
        self._levels = tensors(list(zip(*(x[:, None, None, None] for x in levels), strict=True)))
        self._scheduler = DPMSolverMultistepScheduler(
            prediction_type="sample",
            solver_order=noise.order,
            algorithm_type={0.0: "dpmsolver++", 1.0: "sde-dpmsolver++"}[noise.eta],
        )
        self._estimate, self._relaxed = (
            prepare(self._network.estimate),
            prepare(self._projection.relaxed),
        )
        for stage in ("_encoded", "_push_contacts", "_pushed", "_snapped", "_seat_contacts"):
            setattr(self, stage, prepare(getattr(self, stage)))

    @torch.no_grad()
    def __call__(self, floor: Floor, noise: Tensor) -> Layout:
        """`noise` is the start, and then what each step adds."""
        scheduler, config, rows = self._scheduler, self._config, noise[0]
        scheduler.set_timesteps(len(self._ratios))
        scheduler.sigmas = F.pad(self._ratios, (0, 1))
        scheduler.set_begin_index(0)
        setting, fixed = self._encoded(floor)
        for index, level in enumerate(self._levels):
            clean = self._estimate(setting, rows, *level).clean
            if self._ratios[index] < config.push_below_ratio:
                inward, present, contacts = self._push_contacts(clean, setting, fixed)
                shift = self._separated(contacts, config.push_iterations)
                clean = self._pushed(clean, inward + shift, present, setting.metres)
            time = scheduler.timesteps[index]
            rows = scheduler.step(clean, time, rows, variance_noise=noise[1 + index]).prev_sample

        layout, needs, backed = self._snapped(rows, setting)
        for _ in range(2):
            layout, contacts = self._seat_contacts(layout, needs, backed, fixed)
            layout = _moved(layout, self._separated(contacts, config.iterations))
        return layout

    def _encoded(self, floor: Floor) -> tuple[Setting, Fixtures]:
        return self._network.setting(self._params, floor), self._projection.fixtures(floor)

    def _separated(self, contacts: Contacts, iterations: int) -> Planar:
        shift = Planar(*contacts.start.new_zeros(2, *contacts.start.shape[1:3]))
        for _ in range(iterations):
            shift = self._relaxed(contacts, shift)
        return shift

    def _push_contacts(
        self, clean: Tensor, setting: Setting, fixed: Fixtures
    ) -> tuple[Planar, Tensor, Contacts]:
        projection, layout = self._projection, self._network.decode(clean, setting.metres)
        backed = projection.snapped(layout, setting)[1]
        inside = projection.brought_inside(layout, fixed.walls)
        contacts = projection.contacts(inside, projection.needs(layout), backed, fixed)
        return Planar.of(inside.boxes.xy - layout.boxes.xy), layout.present, contacts

    def _pushed(self, clean: Tensor, shift: Planar, present: Tensor, metres: Tensor) -> Tensor:
        clean[..., :2] += present[..., None] * stacked(shift) / metres
        return clean

    def _snapped(self, rows: Tensor, setting: Setting) -> tuple[Layout, Needs, Tensor]:
        projection, drawn = self._projection, self._network.decode(rows, setting.metres)
        layout, backed = projection.snapped(projection.squared_up(drawn, setting), setting)
        return layout, projection.needs(drawn), backed

    def _seat_contacts(
        self, layout: Layout, needs: Needs, backed: Tensor, fixed: Fixtures
    ) -> tuple[Layout, Contacts]:
        projection = self._projection
        layout = projection.brought_inside(projection.seated(layout, needs), fixed.walls)
        return layout, projection.contacts(layout, needs, backed, fixed)
