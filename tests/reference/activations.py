"""The built-in activations to 50 digits, at arguments from 1e-300 to beyond underflow.

Running it rewrites activations.json.
"""

import json
import random
from pathlib import Path

import mpmath as mp

mp.mp.dps = 50

ACTIVATIONS = {
    "relu": lambda x: max(x, 0),
    "leaky_relu": lambda x: max(x, x / 100),
    "elu": lambda x: x if x > 0 else mp.expm1(x),
    "gelu": lambda x: x * mp.ncdf(x),
    "silu": lambda x: x / (1 + mp.exp(-x)),
    "softplus": lambda x: mp.log1p(mp.exp(x)),
    "sigmoid": lambda x: 1 / (1 + mp.exp(-x)),
    "tanh": mp.tanh,
    "erf": mp.erf,
    "sign": mp.sign,
    "step": lambda x: int(x > 0),
    "abs": abs,
}


def arguments(count: int = 60) -> list[float]:
    """Both signs of: round numbers, the places where values underflow, and random sizes of three kinds."""
    draw = random.Random(0)
    sizes = [1e-300, 1.0, 5.0, 30.0, 37.0, 37.6, 38.5, 690.0, 708.0, 712.0, 750.0]
    sizes += [10 ** draw.uniform(-17, 2.8) for _ in range(count)]
    sizes += [draw.uniform(0, 6) for _ in range(count)]
    sizes += [draw.uniform(6, 37) for _ in range(count)]
    return sorted([0.0, *sizes, *(-size for size in sizes)])


def table(points: list[float]) -> dict[str, list[float]]:
    """The arguments under "x", and each activation's correctly rounded values under its name."""
    return {"x": points} | {name: [float(f(mp.mpf(x))) for x in points] for name, f in ACTIVATIONS.items()}


if __name__ == "__main__":
    lines = [f" {json.dumps(name)}: {json.dumps(values)}" for name, values in table(arguments()).items()]
    Path(__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
