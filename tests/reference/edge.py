"""The Tracy-Widom laws, in two ways: Fredholm determinants in double precision, and Painleve II in 70 digits.

Running it rewrites edge.json.
"""

import json
import math
import random
from functools import cache
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np
from scipy.optimize import brentq
from scipy.special import airy, airye, roots_legendre

mp.mp.dps = 70

BETAS = (1, 2, 4)
START = 30  # from here on, q is Ai to 90 digits
STEP = mp.mpf(1) / 4
TERMS = 64

# ---------------------------------------------------------------- Fredholm determinants


@cache
def painleve_series(terms: int = 10) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients of y and y^2 in powers of t^-3, where q(-t) = sqrt(t/2) y."""
    y = np.eye(terms)[0]
    for n in range(terms - 1):
        y[n + 1] = ((9 * n * n - 0.25) * y[n] - np.convolve(np.convolve(y, y), y)[n + 1]) / 2
    return y, np.convolve(y, y)[:terms]


def tracy_widom(beta: int, s: float) -> tuple[float, float]:
    """log F(s) and log(1 - F(s)). Below -6.8 the determinant loses its digits, and a series takes over."""
    s *= math.sqrt(2) if beta == 4 else 1
    if s < -6.8:
        y, square = painleve_series()
        t = -s
        n = np.arange(len(y))
        log_f2 = -(t**3) / 12 - math.log(t) / 8 + math.log(2) / 24 + float(mp.zeta(-1, derivative=1))
        log_f2 -= (square * t ** (3.0 - 3 * n))[2:] @ (1 / (6 * (n[2:] - 1) * (3 * n[2:] - 2)))
        half = math.log(2) / 4 + (y * t ** (1.5 - 3 * n)) @ (1 / (1.5 - 3 * n)) / math.sqrt(8)
    else:
        t, w = roots_legendre(48)
        length = (max(s, 0) ** 1.5 + 60) ** (2 / 3) - s
        x = s + length * (t[:, None] + t + 2) / 2
        root = np.sqrt(w * length / 2)
        decay = 2 / 3 * s**1.5 if s > 16 else 0.0  # factored out, against underflow
        kernel = airye(x)[0] * np.exp(decay - 2 / 3 * x**1.5) if decay else airy(x)[0]
        e = np.linalg.eigvalsh(kernel * np.outer(root, root))
        if decay:
            tail = {1: e.sum(), 2: e @ e, 4: (e @ e - e.sum() ** 2) / 2}[beta]
            log_tail = math.log(tail) - min(beta, 2) * decay
            return -math.exp(log_tail), log_tail
        log_f2 = np.log1p(-e * e).sum()
        half = np.arctanh(e).sum()
    log_cosh = math.log1p(2 * math.sinh(half / 2) ** 2) if half < 20 else half - math.log(2)
    log_f = float({1: log_f2 / 2 - half, 2: log_f2, 4: log_f2 / 2 + log_cosh}[beta])
    return log_f, math.log1p(-math.exp(log_f)) if log_f < -1 else math.log(-math.expm1(log_f))


def quantile(beta: int, probability: float) -> float:
    return brentq(lambda s: tracy_widom(beta, s)[0] - math.log(probability), -10, 12, xtol=1e-14)


def moments(beta: int) -> list[float]:
    """Mean, variance and skewness, from the tail on each side of -2."""
    t, w = roots_legendre(80)
    offsets = np.concatenate([-5 * (t + 1), 10 * (t + 1)])
    weights = np.concatenate([-5 * w, 10 * w])
    masses = weights * np.exp([tracy_widom(beta, x - 2)[int(x > 0)] for x in offsets])
    first, second, third = (k * offsets ** (k - 1) @ masses for k in (1, 2, 3))
    variance = second - first**2
    return [first - 2, variance, (third - 3 * first * variance - first**3) / variance**1.5]


def fredholm_case(beta: int) -> dict[str, Any]:
    draw = random.Random(beta)
    points = [-12, -8, -5, -2, 0, 2, 6, 20, 100, *(draw.uniform(-7, 18) for _ in range(30))]
    return {
        "beta": beta,
        "log_cdf_log_tail": [[s, *tracy_widom(beta, s)] for s in points],
        "quantiles": [[p, quantile(beta, p)] for p in (0.05, 0.5, 0.95, 0.99)],
        "mean_variance_skewness": moments(beta),
    }


# ---------------------------------------------------------------- Painleve II, stepped leftwards from Airy's function


def airy_state(s: mp.mpf) -> list[mp.mpf]:
    """q, q' and the integrals I, R and U from s to infinity of q, q^2 and R, for q = Ai."""
    with mp.extradps(int(s**1.5 / 3)):
        q = mp.airyai(s)
        slope = mp.airyai(s, 1)
        r = slope**2 - s * q**2
        return [q, slope, mp.mpf(1) / 3 - mp.airyai(s, -1), r, -(2 * s * r + q * slope) / 3]


@cache
def taylor(steps: int) -> list[list[mp.mpf]]:
    """The Taylor series of those five, this many steps to the left of START."""
    s = START - steps * STEP
    value, slope, i, r, u = evaluate(taylor(steps - 1), -STEP) if steps else airy_state(s)
    q = [value, slope]
    square = []
    for n in range(TERMS):
        square.append(mp.fdot(q[: n + 1], q[n::-1]))
        q.append((s * q[n] + (q[n - 1] if n else 0) + 2 * mp.fdot(square, q[n::-1])) / ((n + 1) * (n + 2)))
    tail = lambda start, series: [start, *(-c / (n + 1) for n, c in enumerate(series))]
    return [q, [n * c for n, c in enumerate(q)][1:], tail(i, q), tail(r, square), tail(u, tail(r, square))]


def evaluate(expansions: list[list[mp.mpf]], offset: mp.mpf) -> list[mp.mpf]:
    powers = [offset**n for n in range(TERMS + 2)]
    return [mp.fdot(zip(series, powers)) for series in expansions]


def logarithms(beta: int, x: float) -> list[float]:
    """log F(x), log(1 - F(x)) and log F'(x)."""
    stretch = mp.sqrt(2) if beta == 4 else mp.mpf(1)
    s = stretch * x
    steps = int(mp.nint((START - s) / STEP))
    q, _, i, r, u = airy_state(s) if s > START else evaluate(taylor(steps), s - START + steps * STEP)
    log_f = {1: -(u + i) / 2, 2: -u, 4: mp.log1p(2 * mp.sinh(i / 4) ** 2) - u / 2}[beta]
    slope = {1: (r + q) / 2, 2: r, 4: (r - q * mp.tanh(i / 2)) / 2}[beta]
    return [float(value) for value in (log_f, mp.log(-mp.expm1(log_f)), log_f + mp.log(stretch * slope))]


def painleve_case(beta: int) -> dict[str, Any]:
    draw = random.Random(10 + beta)
    sizes = [draw.uniform(-20, 20) for _ in range(100)] + [draw.uniform(20, 120) for _ in range(10)]
    sizes += [-14.000001, -14.0, 14.0, 14.000001]
    points = sorted((s / math.sqrt(2) if beta == 4 else s for s in sizes), reverse=True)
    return {"beta": beta, "log_cdf_log_tail_log_pdf": [[x, *logarithms(beta, x)] for x in points]}


if __name__ == "__main__":
    makers = {"fredholm": fredholm_case, "painleve": painleve_case}
    cases = {name: ",\n".join(f"  {json.dumps(make(beta))}" for beta in BETAS) for name, make in makers.items()}
    lines = [f' "{name}": [\n{rows}\n ]' for name, rows in cases.items()]
    Path(__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
