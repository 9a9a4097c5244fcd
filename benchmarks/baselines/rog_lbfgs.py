"""`jaxgen.diffusion.lbfgs.descend` in PyTorch, for a batch of separate problems.

One problem goes to `torch.optim.LBFGS`. That would treat a batch as one problem, and give other
numbers, so a batch takes the same steps side by side, with the history's loops as matmuls.
"""

from collections.abc import Callable

import torch
from torch import Tensor

Cost = Callable[[Tensor], Tensor]
"""From a batch of points to each one's cost."""


def descend_alone(cost: Cost, start: Tensor, iterations: int, memory: int) -> Tensor:
    point, best = start.clone().requires_grad_(), [torch.inf, start]

    def evaluate() -> Tensor:
        value = cost(point)[0]
        (point.grad,) = torch.autograd.grad(value, point)
        if value < best[0]:
            best[:] = value.detach(), point.detach().clone()
        return value.detach()

    limits = {"tolerance_grad": 0, "tolerance_change": 0, "max_eval": iterations + 2}
    optimizer = torch.optim.LBFGS([point], max_iter=iterations + 1, history_size=memory, **limits)
    optimizer.step(evaluate)
    return best[1]


def descend_together(cost: Cost, start: Tensor, iterations: int, memory: int) -> Tensor:
    def evaluate(point: Tensor) -> tuple[Tensor, Tensor]:
        with torch.enable_grad():
            values = cost(point.requires_grad_().view(start.shape))
            return values.detach()[:, None, None], torch.autograd.grad(values.sum(), point)[0]

    best = point = start.flatten(1)[:, None].clone()
    lowest, gradient = evaluate(point)
    step = -gradient / gradient.abs().sum(-1, keepdim=True).clamp_min(1)
    steps, changes = start.new_empty(2, len(start), memory, point.shape[-1])
    scale, triangle = torch.ones_like(lowest), steps[:, :0, :0]
    for turn in range(iterations):
        point, earlier = point + step, gradient
        value, gradient = evaluate(point)
        best, lowest = torch.where(value < lowest, point, best), torch.fmin(value, lowest)
        if turn == iterations - 1:
            break
        if turn >= memory:
            steps, changes = steps.roll(-1, 1), changes.roll(-1, 1)
        last, change = min(turn, memory - 1), gradient - earlier
        product = step @ change.mT
        curved = product > 1e-10
        scale = torch.where(curved, product / (change @ change.mT), scale)
        torch.mul(step, curved, out=steps[:, last : last + 1])
        torch.mul(change, curved, out=changes[:, last : last + 1])
        s, y = steps[:, : last + 1], changes[:, : last + 1]
        triangle = triangle[:, 1:, 1:] if turn >= memory else triangle
        triangle = torch.nn.functional.pad(triangle, (0, 1, 0, 1))
        triangle[:, :, -1:] = (change * curved @ s.mT).mT
        triangle[:, -1:, -1:] += ~curved
        first = torch.linalg.solve_triangular(triangle.mT, gradient @ s.mT, upper=False, left=False)
        rest = scale * torch.baddbmm(gradient, first, y, alpha=-1)
        right = triangle.diagonal(0, 1, 2)[:, None] * first - rest @ y.mT
        second = torch.linalg.solve_triangular(triangle, right, upper=True, left=False)
        step = torch.baddbmm(rest, second, s, beta=-1, alpha=-1)
    return best.detach().view(start.shape)
