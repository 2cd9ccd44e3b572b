"""The peers of settings.rs.

Where a law's equations are short, the peer solves them by Newton's method at all points at once. Otherwise it
simulates.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from peers import Array, Variants, generator, over_trials
from scipy.integrate import dblquad
from scipy.interpolate import make_interp_spline
from scipy.special import airy, roots_hermitenorm, roots_legendre

Complex = NDArray[np.complex128]
# From the unknowns, one row a point, and the points: the next unknowns, and their Jacobian.
Equations = Callable[[Complex, Complex], tuple[Complex, Complex]]

QUARTILES = [0.25, 0.5, 0.75]
POOLED_EIGENVALUES = 2048
# The solver descends through these heights above the axis, with some steps at each.
HEIGHTS = np.geomspace(4, 1e-10, 19)
MAX_STEPS = 30


def normal_rule(count: int) -> tuple[Array, Array]:
    nodes, weights = roots_hermitenorm(count)
    return nodes, weights / weights.sum()


def descend(equations: Equations, start: Callable[[Complex], Complex], points: list[float], side: int) -> Complex:
    """The fixed point just above each point. The imaginary parts of the unknowns have the sign of `side`."""
    x = np.array(points)
    unknowns = start(x + 1j * HEIGHTS[0])
    identity = np.eye(unknowns.shape[1])
    for height in HEIGHTS:
        active = np.arange(len(x))
        for _ in range(MAX_STEPS):
            current = unknowns[active]
            image, jacobian = equations(current, x[active] + 1j * height)
            step = np.linalg.solve(identity - jacobian, (image - current)[..., None])[..., 0]

            # A step that leaves the half-plane gives way to the plain iteration, which never does.
            newton = current + step
            is_inside = (side * newton.imag >= 0).all(axis=1, keepdims=True)
            unknowns[active] = np.where(is_inside, newton, (current + image) / 2)

            tolerance = 1e-6 if height == HEIGHTS[-1] else 1e-2
            active = active[(np.abs(step) > tolerance * np.abs(current)).any(axis=1)]
            if len(active) == 0:
                break
    return unknowns


# ---------------------------------------------------------------- finite laws and the edge


def kernel_spectrum(samples: int, inputs: int, seed: int) -> Array:
    rows = generator(seed).standard_normal((samples, inputs))
    kernel = rows @ rows.T
    np.maximum(kernel, 0, out=kernel)
    np.fill_diagonal(kernel, 0)
    return np.asarray(np.linalg.eigvalsh(kernel) / math.sqrt(samples * inputs))


def kernel_quartiles(samples: int, inputs: int) -> Variants:
    trials = [(samples, inputs, seed) for seed in range(POOLED_EIGENVALUES // samples)]
    return over_trials(kernel_spectrum, trials, lambda spectra: np.quantile(spectra, QUARTILES))


def feature_spectrum(samples: int, inputs: int, width: int, sigma: str, seed: int) -> Array:
    rng = generator(seed)
    rows = rng.standard_normal((samples, inputs)) / math.sqrt(inputs)
    features = rows @ rng.standard_normal((inputs, width))
    features = np.tanh(features, out=features) if sigma == "tanh" else np.maximum(features, 0, out=features)
    return np.asarray(np.linalg.eigvalsh(features @ features.T) / width)


def feature_quartiles(samples: int, inputs: int, width: int) -> Variants:
    trials = [(samples, inputs, width, "relu", seed) for seed in range(POOLED_EIGENVALUES // samples)]
    return over_trials(feature_spectrum, trials, lambda spectra: np.log(np.quantile(spectra, QUARTILES[:2])))


def top_eigenvalues(samples: int, seeds: range) -> list[float]:
    return [feature_spectrum(samples, samples, 2 * samples, "tanh", seed)[-1] for seed in seeds]


def top_quantile(samples: int, draws: int) -> Variants:
    halves = [(samples, range(first, draws, 2)) for first in (0, 1)]
    return over_trials(top_eigenvalues, halves, lambda tops: np.log(np.quantile(tops, 0.95)))


def tracy_widom(points: list[float]) -> Variants:
    """A spline through Bornemann's determinants, which is made before the timing."""
    nodes, weights = roots_legendre(40)
    length = 16.0
    roots = np.sqrt(weights * length / 2)
    knots = np.linspace(-6, 5, 400)
    kernels = airy(knots[:, None, None] + length * (nodes[:, None] + nodes + 2) / 2)[0] * np.outer(roots, roots)
    spline = make_interp_spline(knots, np.linalg.det(np.eye(len(nodes)) - kernels), k=5)
    x = np.array(points)
    return {"a ready spline": lambda: spline(x)}


# ---------------------------------------------------------------- networks


def network_density(depth: int, bias_variance: float, points: list[float]) -> Variants:
    """The conjugate kernel of tanh, with as many inputs as samples, and layers twice as wide.

    The unknowns are the transform G and a gain k for each layer below the last. Each neuron has an offset of its own.
    """

    def run() -> Array:
        offsets, shares = normal_rule(40)
        noises, weights = normal_rule(80)
        layers = []
        common, own = 0.0, 1.0
        for _ in range(depth):
            outputs = np.tanh(math.sqrt(common + bias_variance) * offsets[:, None] + math.sqrt(own) * noises)
            means = outputs @ weights
            variances = outputs**2 @ weights - means**2
            linear = (outputs @ (weights * noises)) ** 2
            layers.append((linear / own, variances - linear))
            common, own = float(shares @ means**2), float(shares @ variances)

        def sweep(unknowns: Complex, z: Complex) -> Complex:
            transform = unknowns[..., 0]
            gains = [*np.moveaxis(unknowns[..., 1:], -1, 0), np.ones_like(transform)]
            response = 1 / (1 - gains[0] * transform)
            passed = transform * response
            energy = gains[0] * response
            below = []
            for (slope, noise), gain in zip(layers, gains[1:], strict=True):
                field = slope * passed[..., None] + noise * transform[..., None]
                response = 1 / (1 - 0.5 * gain[..., None] * field)
                passed = (field * response) @ shares
                below.append(gain * (response @ (shares * slope)))
                energy = energy + gain * (response @ (shares * noise))
            return np.stack([1 / (z - energy), *below], axis=-1)

        def equations(unknowns: Complex, z: Complex) -> tuple[Complex, Complex]:
            nudges = 1e-7 * np.abs(unknowns)
            moves = nudges[:, None, :] * np.eye(depth + 2, depth + 1, -1)
            images = sweep(unknowns[:, None, :] + moves, z[:, None])
            return images[:, 0], ((images[:, 1:] - images[:, :1]) / nudges[..., None]).transpose(0, 2, 1)

        def start(z: Complex) -> Complex:
            return np.column_stack([1 / z, np.full((len(z), depth), 0.5)])

        return np.asarray(-descend(equations, start, points, -1)[:, 0].imag / math.pi)

    return {"Newton's method": run}


def forward(size: int, depth: int, bias_variance: float, rng: np.random.Generator) -> tuple[list[Array], list[Array]]:
    """The rows that each layer sees and those that the last gives, and the layers' weights."""
    rows = [rng.standard_normal((size, size))]
    weights = []
    for _ in range(depth):
        inputs = rows[-1].shape[1]
        weights.append(rng.standard_normal((inputs, 2 * size)))
        weights[-1] /= math.sqrt(inputs)
        outputs = rows[-1] @ weights[-1]
        outputs += math.sqrt(bias_variance) * rng.standard_normal(2 * size)
        rows.append(np.tanh(outputs, out=outputs))
    return rows, weights


def mean_products(rows: Array) -> Array:
    gram: Array = rows @ rows.T
    gram /= rows.shape[1]
    return gram


def tangent_kernel(size: int, depth: int, bias_variance: float) -> Array:
    rng = generator(0)
    rows, weights = forward(size, depth, bias_variance, rng)
    kernel = mean_products(rows[-1])
    above = rng.standard_normal(2 * size) / math.sqrt(2 * size)
    for layer in reversed(range(depth)):
        gradients = above * (1 - rows[layer + 1] ** 2)
        kernel += (gradients @ gradients.T) * (mean_products(rows[layer]) + bias_variance)
        if layer > 0:
            above = gradients @ weights[layer].T
    return kernel


def network_draw(size: int, depth: int, bias_variance: float) -> Variants:
    def run() -> float:
        rows, _ = forward(size, depth, bias_variance, generator(0))
        return math.log(mean_products(rows[-1]).trace() / size)

    return {"NumPy": run}


def tangent_draw(size: int, depth: int, bias_variance: float) -> Variants:
    return {"NumPy": lambda: math.log(tangent_kernel(size, depth, bias_variance).trace() / size)}


def tangent_quartiles(size: int, depth: int, bias_variance: float) -> Variants:
    def run() -> Any:
        return np.log(np.quantile(np.linalg.eigvalsh(tangent_kernel(size, depth, bias_variance)), QUARTILES))

    return {f"one draw, n = {size}": run}


# ---------------------------------------------------------------- profiles


def block_deviations(blocks: int) -> Array:
    positions = (np.arange(blocks) + 0.5) / blocks
    return np.asarray(np.sqrt(positions[:, None] + positions))


def profile_density(blocks: int, points: list[float]) -> Variants:
    def run() -> Array:
        nodes, weights = normal_rule(150)
        coupling = np.tanh(block_deviations(blocks)[..., None] * nodes) ** 2 @ weights / blocks

        def equations(transforms: Complex, z: Complex) -> tuple[Complex, Complex]:
            image = 1 / (z[:, None] - transforms @ coupling)
            return image, image[..., None] ** 2 * coupling

        transforms = descend(equations, lambda z: np.outer(1 / z, np.ones(blocks)), points, -1)
        return np.asarray(-transforms.imag.mean(axis=1) / math.pi)

    return {"Newton's method": run}


def profile_draw(blocks: int, size: int) -> Variants:
    """Draws one triangle, a strip of rows at a time."""

    def run() -> float:
        rng = generator(0)
        rows = size // blocks
        deviations = np.repeat(block_deviations(blocks), rows, axis=1)
        matrix = np.empty((size, size))
        for block in range(blocks):
            start, end = block * rows, (block + 1) * rows
            strip = rng.standard_normal((rows, end))
            strip *= deviations[block, :end]
            np.tanh(strip, out=strip)
            strip /= math.sqrt(size)

            corner = np.tril(strip[:, start:])
            strip[:, start:] = corner + np.tril(corner, -1).T
            matrix[start:end, :end] = strip
            matrix[:end, start:end] = strip.T
        return float(np.vdot(matrix[-50:], matrix[-50:]) / 50)

    return {"NumPy": run}


# ---------------------------------------------------------------- free sums


def free_density(spectra: Array, noise_variance: float, points: list[float]) -> Array:
    """The free sum of the two rows of `spectra` and a semicircle. Each law has an unknown ω, at which it gives G."""

    def equations(omegas: Complex, z: Complex) -> tuple[Complex, Complex]:
        terms = 1 / (omegas[..., None] - spectra)
        transforms = terms.mean(axis=-1)
        slopes = -(terms * terms).mean(axis=-1)

        # Each ω is z, less the self-energies of the other law and of the noise.
        shifts = 1 / transforms - omegas - noise_variance * transforms
        shift_slopes = -slopes / transforms**2 - 1 - noise_variance * slopes
        return z[:, None] + shifts[:, ::-1], shift_slopes[:, None, :] * (1 - np.eye(2))

    omegas = descend(equations, lambda z: np.column_stack([z, z]), points, 1)
    return np.asarray(-(1 / (omegas[:, :1] - spectra[0])).mean(axis=1).imag / math.pi)


def free_sum(first: list[float], second: list[float], points: list[float]) -> Variants:
    return {"Newton's method": lambda: free_density(np.array([first, second]), 0.0, points)}


def pair_density(first: list[float], second: list[float], points: list[float]) -> Variants:
    spectra = np.array([first, second])
    s, t = spectra.std(axis=1).tolist()

    def mean(f: Callable[[float, float], float]) -> float:
        """Over standard normal u and v, on each side of the kink."""

        def integrand(v: float, u: float) -> float:
            return f(u, v) * math.exp(-0.5 * (u * u + v * v))

        below = dblquad(integrand, -8, 8, -8, lambda u: s * u / t)[0]
        above = dblquad(integrand, -8, 8, lambda u: s * u / t, 8)[0]
        return float(below + above) / (2 * math.pi)

    def run() -> Array:
        linear = np.array([mean(lambda u, v: u * max(s * u, t * v)), mean(lambda u, v: v * max(s * u, t * v))])
        variance = mean(lambda u, v: max(s * u, t * v) ** 2) - mean(lambda u, v: max(s * u, t * v)) ** 2
        return free_density(spectra * (linear / [s, t])[:, None], variance - linear @ linear, points)

    return {"dblquad and Newton's method": run}


JOBS = [
    *[kernel_quartiles, feature_quartiles, top_quantile, tracy_widom],
    *[network_density, network_draw, tangent_draw, tangent_quartiles],
    *[profile_density, profile_draw, free_sum, pair_density],
]
