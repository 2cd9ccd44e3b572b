"""Reference values for deep networks and variance profiles. Running it rewrites structure.json.

Convention: G(z) = integral mu(dx) / (z - x), so Im G < 0 when Im z > 0.
A case is a dictionary of inputs; `answer` adds its outputs.
"""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import erf, erfcx, ndtr, roots_legendre

Array = np.ndarray
FLOOR = 1e-13  # the smallest Im z, relative to the law's scale

# ---------------------------------------------------------------- shared numerics


def bell(x: Array) -> Array:
    return np.exp(-x * x / 2) / math.sqrt(2 * math.pi)


FUNCTIONS: dict[str, tuple[Callable[[Array], Array], Callable[[Array], Array]]] = {  # (f, f')
    "identity": (lambda x: x, np.ones_like),
    "relu": (lambda x: np.maximum(x, 0), lambda x: 1.0 * (x > 0)),
    "abs": (np.abs, np.sign),
    "gelu": (lambda x: x * ndtr(x), lambda x: ndtr(x) + x * bell(x)),
    "tanh": (np.tanh, lambda x: 1 - np.tanh(x) ** 2),
    "erf": (erf, lambda x: 2 * np.exp(-x * x) / math.sqrt(math.pi)),
    "fourier": (lambda x: math.sqrt(2) * np.cos(x), lambda x: -math.sqrt(2) * np.sin(x)),
}


def normal_rule(mean: Array, deviation: Any) -> tuple[Array, Array]:
    """Nodes x and weights (last axis) for E f(mean + deviation x), split where the argument is 0."""
    t, w = roots_legendre(120)
    cut = np.clip(-mean / deviation, -9, 9)[..., None]
    x = np.concatenate([cut + (end - cut) * (t + 1) / 2 for end in (-10, 10)], axis=-1)
    weights = np.concatenate([abs(end - cut) * w for end in (-10, 10)], axis=-1) * bell(x)
    return x, weights / weights.sum(-1, keepdims=True)


def descend(
    step: Callable[[Array, complex], Array], guess: Callable[[complex], Array], z: complex, scale: float
) -> Array:
    """Newton continuation from far above z. Every unknown must stay in the lower half plane."""

    def newton(v: Array, point: complex) -> Array | None:
        last = math.inf
        for _ in range(25):
            v = v - (delta := step(v, point))
            size = np.max(np.abs(delta) / (np.abs(v) + 1e-300))
            if size < 1e-12 or last <= size < 1e-6:  # converged, or at the level of rounding
                return v if np.all(v.imag <= 1e-15 * np.abs(v)) else None
            if not (last := size) < 10:
                break
        return None

    floor, ratio = max(z.imag, FLOOR * scale), 0.25
    height = 200 * scale + 4 * floor
    v = guess(complex(z.real, height))
    while height > floor:
        lower = max(height * ratio, floor)
        if (trial := newton(v, complex(z.real, lower))) is not None:
            v, height, ratio = trial, lower, max(ratio**2, 0.01)
        elif (ratio := math.sqrt(ratio)) > 0.999:
            raise ArithmeticError(f"continuation stalled at {z}")
    return v


# ---------------------------------------------------------------- deep networks


@dataclass(frozen=True)
class Layer:
    sigma: str  # "fourier" adds a uniform phase to the bias
    weight: float  # variance
    bias: float  # variance
    gamma: float  # samples / width


@dataclass
class Neurons:
    """One layer's kinds of neuron. Rows of `a` and `s` are the entries 11, 12 and 22."""

    mass: Array
    a: Array
    s: Array
    slope: Array  # E[sigma' | eta]^2
    spread: Array  # Var[sigma' | eta]
    gamma: float
    weight: float = 0.0
    m: float = 0.0  # common variance of the pre-activation
    p: float = 0.0  # private variance of the pre-activation
    c: float = 0.0  # common part of the kernel
    u: float = 0.0  # private part of the kernel


def propagate(layer: Layer, c: float, u: float, nodes: int) -> Neurons:
    m, p = layer.weight * c + layer.bias, layer.weight * u
    if layer.sigma == "fourier":
        offset, mass = np.pi * np.arange(nodes) / nodes, np.full(nodes, 1 / nodes)
    else:
        eta = np.linspace(-8.5, 8.5, nodes) if m else np.zeros(1)
        offset, mass = math.sqrt(m) * eta, bell(eta) / bell(eta).sum()
    x, w = normal_rule(offset, math.sqrt(p))
    values = np.array([f(offset[:, None] + math.sqrt(p) * x) for f in FUNCTIONS[layer.sigma]])
    mean, linear = (w * values).sum(-1), (w * values * x).sum(-1)
    rest = values - mean[..., None] - linear[..., None] * x
    i, j = [0, 0, 1], [0, 1, 1]
    a, s = linear[i] * linear[j] / u, (w * rest[i] * rest[j]).sum(-1)
    variance, common = a * u + s, float(mass @ mean[0] ** 2)
    common *= common > 1e-28
    return Neurons(mass, a, s, mean[1] ** 2, variance[2], layer.gamma, layer.weight, m, p, common, mass @ variance[0])


def reciprocal_means(c: Array) -> tuple[Array, Array]:
    """E 1/(1 + c g^2) and E g^2/(1 + c g^2) for a standard normal g."""
    small = np.abs(c) < 1e-3
    safe = np.where(small, 1, c)
    root = 1 / np.sqrt(2 * safe)
    series = np.polyval([2027025, 135135, 10395, 945, 105, 15, 3, 1], -c * small)
    second = np.where(small, series, (1 - math.sqrt(math.pi) * root * erfcx(root)) / safe)
    return 1 - c * second, second


def log_mean(c: Array) -> Array:
    """E log(1 + c g^2), by the trapezoid rule in log g on a ray turned away from the branch point."""
    turn = np.exp(-1j * np.pi / 8 * np.sign(c.imag))[..., None]
    g = np.exp(np.arange(-20, 2.6, 0.07)) * turn
    return 0.14 * (np.log1p(c[..., None] * g * g) * bell(g) * g).sum(-1)


class Network:
    """Bulk law of the last conjugate kernel or, with readout = (weight, bias), of the NTK."""

    def __init__(
        self,
        gamma: float,
        layers: Sequence[Layer],
        readout: Sequence[float] | None = None,
        covariance: Sequence[float] = (1.0,),
        common: float = 0.0,
        nodes: int = 601,
    ) -> None:
        x = np.array(covariance, float)
        zero = 0 * x
        first = Neurons(zero + 1 / len(x), np.zeros((3, len(x))), np.array([x, zero, zero]), zero, zero, gamma)
        first.c, first.u = common, x.mean()
        self.layers, self.depth = [first], len(layers)
        for layer in layers:
            self.layers.append(propagate(layer, self.layers[-1].c, self.layers[-1].u, nodes))
        # Per layer: the weights q of B and m of J, the next weight variance w, and the common (g2)
        # and private (e2) variances of the backward signal that arrives.
        self.q, self.m, self.w, self.g2, self.e2 = np.zeros((5, self.depth + 1))
        top = self.layers[-1]
        self.q[-1], self.shift, self.spike, self.mean = 1.0, 0.0, top.c, top.u
        if readout is not None:
            w, shared, private = readout[0], 1.0, 0.0
            self.q[-1], self.spike, self.mean = w, w * top.c + readout[1], w * top.u
            for level in range(self.depth, 0, -1):
                n = self.layers[level]
                self.w[level], self.g2[level], self.e2[level] = w, w * shared, w * private
                shared = self.g2[level] * (n.mass @ n.slope)
                private = self.g2[level] * (n.mass @ n.spread) + self.e2[level] * (n.mass @ (n.slope + n.spread))
                w, self.m[level], self.q[level - 1] = n.weight, n.m, n.weight * shared
                self.shift += private * n.p
                self.spike += shared * n.m
                self.mean += shared * n.p + private * (n.m + n.p)

    def sweep(self, v: Array, z: complex, potential: bool = False) -> Array:
        """The map on rows v = (G, k_0..k_(L-1), theta_2..theta_L), or the logarithmic potential."""
        depth, zero = self.depth, np.zeros((len(v), 1), complex)
        g, *rest = v.T[..., None]
        ks, thetas = [*rest[:depth], zero + self.q[-1]], [zero, *rest[depth:], zero]
        tau, j, s, total, new_k, new_theta = zero, zero, zero, zero, [], []
        for level, (n, k, theta) in enumerate(zip(self.layers, ks, thetas)):
            mean = lambda f: (f @ n.mass)[:, None]
            f11, f12, f22 = (a * tau + b * g for a, b in zip(n.a, n.s))
            back = n.slope * self.w[level] * theta + n.spread * self.e2[level] * g
            first, second = 1 - n.gamma * k * f11, 1 - n.gamma * j * back  # pivots of I - gamma K phi
            lean = n.gamma * k * f12 / first
            schur = f22 + lean * f12
            c = -n.gamma * j * self.g2[level] * schur / second
            i0, i2 = reciprocal_means(c) if np.any(j) else (1.0, 1.0)
            i0, i2 = i0 / second, self.g2[level] * i2 / second
            m11, m12, m22 = k / first + lean**2 * j * i2, lean * j * i2, j * i2
            trace = lambda t: mean(m11 * t[0] + 2 * m12 * t[1] + m22 * t[2])
            new_k.append(self.q[level - 1] + trace(n.a))
            new_theta.append(mean(back * i0 + schur * i2))
            s = s + trace(n.s) + self.e2[level] * mean(j * i0 * n.spread)
            tau = mean(f11 / first + n.gamma * j * (f12 / first) ** 2 * i2)
            if potential:
                logs = np.log(first) + np.log(second) + (log_mean(c) if np.any(j) else 0)
                total = total + mean(logs) / n.gamma + (k - self.q[level]) * tau + (j - self.m[level]) * new_theta[-1]
            if level < depth:
                j = self.m[level + 1] + self.w[level] * mean(j * i0 * n.slope)
        if potential:
            return total + np.log(z - self.shift - s) + s * g
        return np.hstack([1 / (z - self.shift - s), *new_k[1:], *new_theta[2:]])

    def step(self, v: Array, z: complex) -> Array:
        h = -1e-7j * (np.abs(v) + 1e-30)  # downwards, so as not to cross a cut
        out = self.sweep(np.vstack([v, v + np.diag(h)]), z)
        return np.linalg.solve(np.eye(len(v)) - (out[1:] - out[0]).T / h, v - out[0])

    def guess(self, z: complex) -> Array:
        v = np.zeros((1, 2 * self.depth), complex)
        for _ in range(4 * self.depth + 4):
            v = self.sweep(v, z)
        return v[0]

    def evaluate(self, z: complex) -> tuple[complex, float]:
        """G(z) and, for real z, the distribution function."""
        v = descend(self.step, self.guess, complex(z), self.mean)
        above = complex(z.real, max(z.imag, FLOOR * self.mean))
        return complex(v[0]), float(1 - self.sweep(v[None], above, True)[0, 0].imag / math.pi)


# ---------------------------------------------------------------- variance profiles


def entry_moments(sigma: str, mean: Array, deviation: Array) -> tuple[Array, Array]:
    """Mean and variance of sigma(mean + deviation g), block by block."""
    x, w = normal_rule(mean, deviation)
    values = FUNCTIONS[sigma][0](mean[..., None] + deviation[..., None] * x)
    centre = (w * values).sum(-1)
    return centre, (w * (values - centre[..., None]) ** 2).sum(-1)


class Profile:
    """The law of 1/g_a = z - sum_b V_ab p_b g_b."""

    def __init__(self, variance: Array, weights: Array) -> None:
        self.v, self.p, self.s = variance, weights, variance * weights
        self.radius = 2.001 * math.sqrt(self.s.sum(1).max())

    def step(self, g: Array, z: complex) -> Array:
        return np.linalg.solve(self.s - np.diag(g**-2), 1 / g + self.s @ g - z)

    def solve(self, z: complex) -> Array:
        return descend(self.step, lambda far: np.full(len(self.p), 1 / far), complex(z), self.radius)

    def evaluate(self, z: complex) -> tuple[complex, float]:
        g, point = self.solve(z), complex(z)
        potential = self.p @ (point * g - 1 - np.log(np.abs(g)) + 1j * np.abs(np.angle(g)) - g * (self.s @ g) / 2)
        return complex(self.p @ g), float(1 - potential.imag / math.pi)

    def stability(self, g: Array) -> tuple[float, Array]:
        """Perron eigenvalue of |g| sqrt(p) V sqrt(p) |g|, and the direction in which g folds."""
        d = np.abs(g) * np.sqrt(self.p)
        values, vectors = np.linalg.eigh(self.v * np.outer(d, d))
        return float(values[-1]), np.abs(vectors[:, -1]) * d / self.p

    def real_solution(self, g: Array, x: float) -> Array | None:
        """The stable real solution at x with the signs of g, if Newton finds one from g."""
        signs = np.sign(g)
        for _ in range(60):
            if np.any(np.sign(g) != signs) or self.stability(g)[0] > 1 - 1e-12:
                break
            if np.max(np.abs(1 / g + self.s @ g - x)) < 1e-14 * self.radius:
                return g
            g = g - self.step(g, x)
        return None

    def edge(self, g: Array, x: float, limit: float) -> tuple[float, Array]:
        """The end of the gap that holds x, towards `limit`, and g there."""
        stride = (limit - x) / 2
        while abs(stride) > 1e-13 * self.radius:
            if (trial := self.real_solution(g, x + stride)) is None:
                stride /= 2
            else:
                g, x = trial, x + stride
        for _ in range(3):  # Newton on the equation together with "Perron eigenvalue = 1"
            top, r = self.stability(g)
            gradient = 2 * top * self.p * r * r / g**3
            jacobian = np.block([[self.s - np.diag(g**-2), -np.ones((len(g), 1))], [gradient, 0]])
            delta = np.linalg.solve(jacobian, [*(1 / g + self.s @ g - x), top - 1])
            g, x = g - delta[:-1], x - delta[-1]
        return float(x), g

    def edges(self, gaps: bool = True) -> list[tuple[float, Array]]:
        """Sorted edges, each with its g. A gap can lie only where the CDF is a sum of weights."""
        found = [self.edge(self.solve(self.radius).real, self.radius, 0)]
        sums = (round(self.p @ pick, 13) for pick in itertools.product((0, 1), repeat=len(self.p)))
        for level in sorted({x for x in sums if 0.5 < x < 1} if gaps else ()):
            quantile = lambda y: brentq(lambda x: self.evaluate(x)[1] - y, 0, self.radius, xtol=1e-10)
            x = (quantile(level - 1e-11) + quantile(level + 1e-11)) / 2
            g = self.real_solution(self.solve(x).real, x)
            if g is not None and abs(self.p @ (g > 0) - level) < 1e-12:
                found += [self.edge(g, x, 0), self.edge(g, x, found[0][0])]
        return sorted([*found, *((-x, -g) for x, g in found)], key=lambda pair: pair[0])

    def edge_constant(self, g: Array) -> float:
        r = self.stability(g)[1]
        return float(abs(self.p @ (r / g) ** 3) ** (1 / 3) / (self.p @ r))

    def outliers(self, mean: Array, edges: list[tuple[float, Array]]) -> list[float]:
        """Roots of det(diag(1/g) - sqrt(p) mean sqrt(p)), where mean is sqrt(N) M."""
        spike = mean * np.sqrt(np.outer(self.p, self.p))
        far = np.abs(spike).sum(1).max() + 2 * self.radius
        ends = [(-far, self.solve(-far).real), *edges, (far, self.solve(far).real)]
        values = lambda g: np.linalg.eigvalsh(np.diag(1 / g) - spike)
        roots = []
        for (lo, left), (hi, right) in zip(ends[::2], ends[1::2]):
            at = lambda x: values(left if x == lo else right if x == hi else self.solve(x).real)
            for i in np.flatnonzero((at(lo) < 0) & (at(hi) > 0)):
                roots.append(brentq(lambda x: at(x)[i], lo, hi, xtol=1e-13))
        return sorted(roots)


# ---------------------------------------------------------------- cases


def table(law: Network | Profile, points: Sequence[float], height: float) -> dict[str, Any]:
    above, on = ([law.evaluate(complex(x, y)) for x in points] for y in (height, 0))
    return {
        "stieltjes": [[x, height, g.real, g.imag] for x, (g, _) in zip(points, above)],
        "density_cdf": [[x, -g.imag / math.pi, cdf] for x, (g, cdf) in zip(points, on)],
    }


def answer(case: dict[str, Any], nodes: int = 601) -> dict[str, Any]:
    out: dict[str, Any]
    match case["kind"]:
        case "network":
            options = {key: case[key] for key in ("readout", "covariance", "common") if key in case}
            net = Network(case["gamma"], [Layer(*row) for row in case["layers"]], nodes=nodes, **options)
            out = {"m_p_c_u": [[n.m, n.p, n.c, n.u] for n in net.layers[1:]], "mean": net.mean, "shift": net.shift}
            out |= {"outlier_per_sample": net.spike, **table(net, case["points"], case["height"])}
        case "profile":
            weights, m, s = (np.array(case[key], float) for key in ("weights", "m", "s"))
            mean, variance = entry_moments(case["sigma"], m, s)
            law = Profile(variance, weights)
            edges = law.edges()
            out = {"entry_mean": mean.tolist(), "entry_variance": variance.tolist(), "edges": [x for x, _ in edges]}
            out["edge_constants"] = [law.edge_constant(g) for _, g in edges]
            out["outliers"] = law.outliers(math.sqrt(case["size"]) * mean, edges)
            out |= table(law, case["points"], case["height"])
    return {**case, "expected": out}


CONVENTIONS = {
    "accuracy": "1e-9 * max(1, |value|)",
    "activations": "erf is erf(x); gelu is x Phi(x); fourier is sqrt(2) cos(x + uniform phase); none is standardised",
    "network": "gamma = samples / inputs; layers are rows [sigma, weight variance, bias variance, samples / width]; "
    "with readout = [weight variance, bias variance] the law is the NTK's, without it the last conjugate kernel's; "
    "covariance lists equally frequent input variances (default 1); common is c_0 (default 0)",
    "stieltjes": "rows [Re z, Im z, Re G, Im G], atoms included",
    "density_cdf": "rows [x, density, distribution function], atoms included in the last",
    "profile": "the diagonal is drawn like the other entries; size enters the outliers only",
    "edge_constant": "C; the top eigenvalue of an N x N matrix is edge + C N^(-2/3) TW",
}


def network(gamma: float, layers: list[list[Any]], points: list[float], **options: Any) -> dict[str, Any]:
    return {"kind": "network", "gamma": gamma, "layers": layers, **options, "points": points, "height": 0.25}


def profile(sigma: str, weights: list[float], m: Any, s: Any, size: int, points: list[float]) -> dict[str, Any]:
    return {
        "kind": "profile",
        "sigma": sigma,
        "weights": weights,
        "m": m,
        "s": s,
        "size": size,
        "points": points,
        "height": 0.25,
    }


MIXED = [["gelu", 2, 0.1, 1], ["tanh", 1.5, 0.2, 2], ["relu", 2, 0.1, 0.5]]
CASES: list[dict[str, Any]] = [
    network(1, [["relu", 1, 1, 0.5]], [0.05, 0.3, 1.2]),
    network(1, [["relu", 2, 0, 1], ["relu", 2, 0, 0.5], ["relu", 2, 0, 0.5]], [0.1, 0.4, 1.5]),
    network(2, [["tanh", 1.5, 0.5, 1], ["tanh", 1.5, 0.5, 2]], [0.05, 0.3, 1.0]),
    network(1, MIXED, [0.05, 0.3, 1.0]),
    network(1, [["relu", 2, 0, 0.5]], [0.1, 0.4, 1.2], covariance=[0.2, 0.8], common=0.5),
    network(1, [["fourier", 0.5, 0, 0.5]], [0.1, 0.4, 1.2]),
    network(2, [["fourier", 1, 0, 2]], [0.2, 1.0, 3.0]),
    network(1, [["tanh", 1.5, 0, 1]] * 3, [0.6, 1.5, 4.0], readout=[1, 0]),
    network(1, [["relu", 2, 0, 1]], [0.7, 1.5, 4.0], readout=[1, 0]),
    network(1, [["relu", 1, 1, 1]], [0.4, 1.0, 3.0], readout=[1, 0.1]),
    network(1, [["relu", 2, 0, 1]] * 3, [1.8, 3.0, 7.0], readout=[1, 0]),
    network(1, MIXED, [2.0, 4.0, 9.0], readout=[2, 0.1]),
    profile("relu", [0.3, 0.7], [[1, -0.5], [-0.5, 0.2]], [[1, 0.5], [0.5, 2]], 1000, [0.0, 0.8, 1.8]),
    profile("relu", [0.1, 0.9], [[0, 0], [0, 0]], [[0.5, 4], [4, 0.5]], 1000, [0.3, 1.0, 2.2]),
    profile("tanh", [0.5, 0.5], [[0.08, -0.08], [-0.08, 0.08]], [[1, 1], [1, 1]], 1000, [0.5, 1.2]),
    profile(
        "gelu",
        [0.2, 0.3, 0.5],
        [[0, 1, -1], [1, 0, 0.5], [-1, 0.5, -2]],
        [[1, 2, 3], [2, 0.5, 1], [3, 1, 0.7]],
        1000,
        [-1.0, 0.2, 1.9],
    ),
    profile("identity", [0.1, 0.9], [[-2.5, 0], [0, 0]], [[0.3, 3], [3, 0.2]], 400, [0.1, 1.0, 2.8]),
]


def write(path: Path, cases: Sequence[dict[str, Any]]) -> None:
    rows = ",\n".join("  " + json.dumps(answer(case), allow_nan=False) for case in cases)
    path.write_text(f'{{\n "conventions": {json.dumps(CONVENTIONS, indent=2)[:-1]} }},\n "cases": [\n{rows}\n ]\n}}\n')


if __name__ == "__main__":
    write(Path(__file__).with_suffix(".json"), CASES)
