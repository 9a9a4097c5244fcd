"""How far apart two sets of feature vectors are.

`groups` labels the rows of `a`, then those of `b`. Rows of one group, such as rooms on one floor
plan, resemble each other whichever set they are in, and are never compared.
"""

import numpy as np

_FOLDS = 5


def frechet_distance(a: np.ndarray, b: np.ndarray) -> float:
    """The squared Fréchet distance between Gaussians fitted to two sets of rows."""
    first, second = np.cov(a.T), np.cov(b.T)
    shared = np.sqrt(np.maximum(np.linalg.eigvals(first @ second).real, 0)).sum()
    gap = a.mean(axis=0) - b.mean(axis=0)
    return max(float(gap @ gap + np.trace(first + second) - 2 * shared), 0.0)


def kernel_distance(a: np.ndarray, b: np.ndarray, groups: np.ndarray) -> float:
    """KID (Binkowski et al. 2018): the unbiased squared MMD under the kernel (x.y / d + 1)^3."""
    first, second = (a, groups[: len(a)]), (b, groups[len(a) :])

    def mean_kernel(x: tuple[np.ndarray, np.ndarray], y: tuple[np.ndarray, np.ndarray]) -> float:
        kernel = (x[0] @ y[0].T / a.shape[1] + 1) ** 3
        return float(kernel.mean(where=x[1][:, None] != y[1]))

    return mean_kernel(first, first) + mean_kernel(second, second) - 2 * mean_kernel(first, second)


def classifier_accuracy(a: np.ndarray, b: np.ndarray, groups: np.ndarray) -> float:
    """How well a ridge classifier tells the sets apart, from 0.5 (not at all) to 1.

    It is the mean of the two sets' accuracies, cross-validated over whole groups.
    """
    rows = np.concatenate([a, b])
    rows = (rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-6)
    rows = np.column_stack([rows, np.ones(len(rows))])
    sign = np.repeat([1.0, -1.0], [len(a), len(b)])
    weight = np.repeat([1.0, len(a) / len(b)], [len(a), len(b)])
    fold = np.unique(groups, return_inverse=True)[1] % _FOLDS
    right = np.zeros(len(rows))
    for held in (fold == index for index in range(_FOLDS)):
        weighted = rows[~held].T * weight[~held]
        gram = weighted @ rows[~held] + a.shape[1] * np.eye(rows.shape[1])
        normal = np.linalg.solve(gram, weighted @ sign[~held])
        right[held] = (rows[held] @ normal > 0) == (sign[held] > 0)
    return float(np.average(right, weights=weight))
