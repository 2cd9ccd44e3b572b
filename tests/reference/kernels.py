"""Entries E f(s1 u) f(s2 v) of the expected kernel, for piecewise linear f and nearly parallel rows.

Given u, the mean over v is in closed form. The integral over u is SciPy's, cut at every break.
Running it rewrites kernels.json.
"""

import json
import math
import random
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import integrate, special


class Piecewise(NamedTuple):
    """intercepts[k] + slopes[k] x on the k-th of the intervals into which the breaks cut the line."""

    breaks: list[float]
    intercepts: list[float]
    slopes: list[float]

    def blurred(self, x: float, blur: float) -> float:
        """E f(x + blur t) for a standard normal t."""
        if blur == 0:
            k = np.searchsorted(self.breaks, x)
            return self.intercepts[k] + self.slopes[k] * x
        ends = (np.array([-np.inf, *self.breaks, np.inf]) - x) / blur
        masses = np.where(ends[:-1] > 0, -np.diff(special.ndtr(-ends)), np.diff(special.ndtr(ends)))
        means = -np.diff(density(ends))
        return float(np.dot(self.intercepts, masses) + np.dot(self.slopes, x * masses + blur * means))


FUNCTIONS = {
    "tail_step": Piecewise([4.2], [0, 1], [0, 0]),
    "window": Piecewise([1, 1.1], [0, 1, 0], [0, 0, 0]),
    "floor": Piecewise(list(range(-60, 61)), list(range(-61, 61)), [0] * 122),
    "hard_tanh": Piecewise([-1, 1], [-1, 0, 1], [0, 1, 0]),
    "shifted_relu": Piecewise([0.37], [0, -0.37], [0, 1]),
    "hard_shrink": Piecewise([-0.5, 0.5], [0, 0, 0], [1, 0, 1]),
}


def density(z: np.ndarray | float) -> np.ndarray:
    """The standard normal density."""
    return np.exp(-0.5 * z * z) / math.sqrt(2 * math.pi)


def entry(f: Piecewise, first: float, second: float, angle: float) -> float:
    """E f(first u) f(second v), where u and v have the correlation cos(angle)."""
    cosine = math.cos(angle)
    sine = math.sin(angle)
    cuts = {*range(-36, 37), *(x / first for x in f.breaks)}
    cuts |= {(x / second + k * sine) / cosine for x in f.breaks for k in (-8, 0, 8)}

    def integrand(u: float) -> float:
        return density(u) * f.blurred(first * u, 0) * f.blurred(second * cosine * u, second * sine)

    spans = pairwise(sorted(cut for cut in cuts if abs(cut) <= 36))
    return math.fsum(integrate.fixed_quad(np.vectorize(integrand), low, high, n=40)[0] for low, high in spans)


def cases(count: int = 8) -> list[dict[str, object]]:
    """Scales from 0.2 to 4 that are often close, and angles from 1e-6 to 0.6, a fifth of them from a straight one."""
    draw = random.Random(0)
    found = []
    for name, f in FUNCTIONS.items():
        for _ in range(count):
            first = 0.2 * 15 ** draw.random()
            angle = 0.6 * 10 ** (-5.8 * draw.random() ** 3)
            second = first * math.exp(0.5 * angle * draw.uniform(-1, 1))
            if draw.random() < 0.2:
                angle = math.pi - angle
            scale = math.sqrt(entry(f, first, first, 0)) * math.sqrt(entry(f, second, second, 0))
            case = {"sigma": name, "first": first, "second": second, "angle": angle}
            found.append(case | {"scale": scale, "entry": entry(f, first, second, angle)})
    return found


if __name__ == "__main__":
    lines = [f" {json.dumps(case)}" for case in cases()]
    Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
