"""The peers of matrices.rs."""

import math

import numpy as np
from peers import Array, Variants, generator
from scipy.linalg import qr
from scipy.linalg.blas import dsymv
from scipy.sparse.linalg import LinearOperator, eigsh
from scipy.stats import ortho_group


def relu_kernel(rows: Array) -> Array:
    """The arc-cosine kernel, with one temporary matrix."""
    norms = np.linalg.norm(rows, axis=1)
    directions = rows / norms[:, None]
    cosines = directions @ directions.T
    np.clip(cosines, -1, 1, out=cosines)

    kernel: Array = np.arccos(cosines)
    np.subtract(math.pi, kernel, out=kernel)
    kernel *= cosines
    cosines *= cosines
    kernel += np.sqrt(np.subtract(1, cosines, out=cosines), out=cosines)

    scales = norms / math.sqrt(2 * math.pi * rows.shape[1])
    kernel *= scales[:, None]
    kernel *= scales
    return kernel


def erf_kernel(rows: Array) -> Array:
    shrunk = rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + rows.shape[1] / 2)[:, None]
    kernel: Array = shrunk @ shrunk.T
    np.arcsin(kernel, out=kernel)
    kernel *= 2 / math.pi
    return kernel


def expected_kernel(path: str, sigma: str) -> Variants:
    rows = np.load(path)
    closed_form = {"relu": relu_kernel, "erf": erf_kernel}[sigma]
    return {"its closed form": lambda: closed_form(rows)[-1]}


def largest(path: str, count: int, by_triangle: bool) -> Variants:
    matrix = np.load(path)
    symmetric = LinearOperator(matrix.shape, lambda vector: dsymv(1.0, matrix.T, vector), dtype=float)
    name, operator = ("eigsh on dsymv", symmetric) if by_triangle else ("eigsh", matrix)
    return {name: lambda: eigsh(operator, count, which="LA", tol=1e-10, rng=1)[0]}


def q_factor(size: int) -> tuple[Array, Array]:
    gaussian = generator(0).standard_normal((size, size)).T
    q, r = qr(gaussian, overwrite_a=True, check_finite=False)
    return q, np.sign(r.diagonal())


def haar(size: int) -> Variants:
    def by_qr() -> Array:
        q, signs = q_factor(size)
        q *= signs
        return q

    def overlaps(q: Array) -> Array:
        return np.asarray(q[:2] @ q[0])

    return {
        "ortho_group": lambda: overlaps(ortho_group.rvs(size, random_state=generator(0))),
        "QR": lambda: overlaps(by_qr()),
    }


def invariant(eigenvalues: list[float]) -> Variants:
    values = np.array(eigenvalues)

    def run() -> float:
        # With the spectrum shifted to be positive, the product is a Gram matrix, for half the work.
        factor = q_factor(len(values))[0]
        factor *= np.sqrt(values - values.min())
        matrix = factor @ factor.T
        matrix.flat[:: len(values) + 1] += values.min()
        return float(matrix.trace())

    return {"QR and a product": run}


def features(samples: int, inputs: int, width: int) -> Variants:
    def run() -> float:
        rng = generator(0)
        rows = rng.standard_normal((samples, inputs))
        rows /= math.sqrt(inputs)
        drawn = rows @ rng.standard_normal((inputs, width))
        np.maximum(drawn, 0, out=drawn)
        return float(np.vdot(drawn[-20:], drawn[-20:]) / (20 * width))

    return {"NumPy": run}


JOBS = [expected_kernel, largest, haar, invariant, features]
