"""The Python side of the comparison. It reads a request a line, and answers each with a time and a result.

A job has several variants, such as two BLAS threads or two processes. The first request times them all, and later ones
the fastest.
"""

import importlib.util
import json
import math
import multiprocessing
import runpy
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from multiprocessing.pool import Pool
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.integrate import quad
from scipy.linalg.lapack import dsterf
from threadpoolctl import ThreadpoolController, threadpool_limits

Array = NDArray[np.float64]
Variants = dict[str, Callable[[], Any]]

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "tanh": lambda x: np.tanh(x, out=x),
    "relu": lambda x: np.maximum(x, 0, out=x),
}


@cache
def processes() -> Pool:
    return multiprocessing.get_context("fork").Pool(2, initializer=threadpool_limits, initargs=(1,))


def generator(seed: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(seed))  # NumPy's fastest


def goe(size: int, seed: int) -> Array:
    """The unscaled entries."""
    a = generator(seed).standard_normal((size, size))
    x: Array = a + a.T
    x *= math.sqrt(0.5)
    return x


def image(size: int, sigma: str, seed: int) -> Array:
    y = ACTIVATIONS[sigma](goe(size, seed))
    y /= math.sqrt(size)
    return y


def eigenvalues(path: str) -> Variants:
    a = np.load(path)
    return {"eigvalsh": lambda: np.linalg.eigvalsh(a)}


def spectral(path: str) -> Variants:
    a = np.load(path)

    def run() -> Array:
        values, vectors = np.linalg.eigh(a)
        return np.asarray((vectors * np.tanh(values)) @ vectors.T)[-1]

    return {"eigh and a product": run}


def product(size: int) -> Variants:
    a = goe(size, 0)
    b = a.copy()
    return {"dgemm": lambda: (a @ b)[0, :1]}


def draw(size: int, sigma: str) -> Variants:
    return {"NumPy": lambda: image(size, sigma, 0)[-64:]}


def image_spectrum(size: int, seed: int) -> Array:
    return np.asarray(np.linalg.eigvalsh(image(size, "tanh", seed)), dtype=np.float64)


def over_trials(trial: Callable[..., Any], arguments: list[tuple[Any, ...]], finish: Callable[[Any], Any]) -> Variants:
    pool = processes()
    return {
        "one process": lambda: finish([trial(*each) for each in arguments]),
        "two processes": lambda: finish(pool.starmap(trial, arguments, chunksize=1)),
    }


def pooled(size: int, trials: int) -> Variants:
    arguments = [(size, seed) for seed in range(trials)]
    return over_trials(image_spectrum, arguments, lambda spectra: np.sort(np.concatenate(spectra)))


def check_trial(size: int, sigma: str, alpha: float, seed: int) -> Array:
    """The second moment, then the checker's forty statistics."""
    x = goe(size, seed)
    y = ACTIVATIONS[sigma](x.copy())
    mean = y.mean()
    y -= mean
    np.fill_diagonal(x, 0)
    np.fill_diagonal(y, 0)
    own = np.linalg.eigvalsh(y) / math.sqrt(size)
    y -= alpha * x
    residual = np.linalg.eigvalsh(y) / math.sqrt(size)
    cuts = size * np.arange(1, 40, 2) // 40
    windows = [np.add.reduceat(values, cuts)[:-1] / np.diff(cuts) for values in (own, residual)]
    return np.concatenate([[own @ own / size], *windows, [np.vdot(x, y) / size**2, mean]])


def check(sigma: str, alpha: float, steps: list[tuple[int, int]]) -> Variants:
    arguments = [(size, sigma, alpha, size + trial) for size, trials in steps for trial in range(trials)]
    return over_trials(check_trial, arguments, lambda rows: np.mean(rows[-steps[-1][1] :], axis=0)[:1])


def tridiagonal(path: str) -> Variants:
    diagonal, beside = np.load(path)
    return {"sterf": lambda: dsterf(diagonal, beside[:-1])[0]}


def histogram(path: str, edges: list[float]) -> Variants:
    # The package does not import with a current SciPy, but this file does.
    package = importlib.util.find_spec("skrmt")
    assert package is not None and package.origin is not None
    count = runpy.run_path(str(Path(package.origin).parent / "ensemble/tridiagonal_utils.py"))["tridiag_eigval_hist"]
    diagonal, beside = np.load(path)
    matrix = scipy.sparse.diags_array([beside[:-1], diagonal, beside[:-1]], offsets=[-1, 0, 1]).toarray()
    return {"scikit-rmt": lambda: count(matrix, (edges[0], edges[-1]), edges)[0]}


def coefficients(sigma: str) -> Variants:
    f: Callable[[float], float] = math.tanh if sigma == "tanh" else lambda x: max(x, 0.0)
    exp, norm = math.exp, 1 / math.sqrt(2 * math.pi)

    def run() -> list[float]:
        mean = norm * quad(lambda x: f(x) * exp(-0.5 * x * x), -math.inf, math.inf)[0]
        alpha = norm * quad(lambda x: x * f(x) * exp(-0.5 * x * x), -math.inf, math.inf)[0]
        rest = norm * quad(lambda x: (f(x) - mean - alpha * x) ** 2 * exp(-0.5 * x * x), -math.inf, math.inf)[0]
        return [mean, alpha, math.sqrt(rest)]

    return {"three quad calls": run}


def lanczos(path: str, points: list[float], bandwidth: float) -> Variants:
    import imate

    # As shifts of one affine operator, all the points share each Lanczos run.
    operator, shifts = imate.AffineMatrixFunction(np.load(path)), -np.array(points)
    options = {"min_num_samples": 20, "max_num_samples": 20, "lanczos_degree": 80, "error_rtol": 0.0, "seed": 1}
    density = partial(imate.density, method="slq", parameters=shifts, mu=0.0, sigma=bandwidth, **options)
    return {"imate": lambda: density(operator)[0]}


def feature_law(points: list[float]) -> Variants:
    sys.path.append(str(Path(__file__).parents[2] / "tests/reference"))
    learning = importlib.import_module("learning")
    tanh = learning.hermite("tanh")

    def run() -> list[float]:
        with np.errstate(all="ignore"):
            law = learning.features(tanh, 3, 0.5)
            return [law.density(x) for x in points]

    return {"the reference solver, pdf alone": run}


def logistic_curve(inputs: int, width: int, counts: list[int], penalty: float, threshold: float) -> Variants:
    from sklearn.linear_model import LogisticRegression

    def run(dtype: type, is_warm: bool) -> list[float]:
        rng = generator(1)
        rows: Any = rng.standard_normal((max(counts) + 2000, inputs), dtype=dtype)
        weights: Any = rng.standard_normal((inputs, width), dtype=dtype)
        features = np.maximum(rows @ weights, 0) / math.sqrt(inputs * width)
        labels = rows[:, 0] > threshold
        model = LogisticRegression(C=1 / penalty, fit_intercept=False, max_iter=1000, warm_start=is_warm)
        return [1 - model.fit(features[:n], labels[:n]).score(features[-2000:], labels[-2000:]) for n in counts]

    return {
        "scikit-learn": partial(run, np.float64, False),
        "scikit-learn, warm starts": partial(run, np.float64, True),
        "scikit-learn, float32, warm starts": partial(run, np.float32, True),
    }


def measure(run: Callable[[], Any], threads: int, calls: int) -> tuple[float, Any]:
    with ThreadpoolController().limit(limits=threads, user_api="blas"):
        start = time.perf_counter()
        for _ in range(calls):
            result = run()
        return (time.perf_counter() - start) / calls, result


def main() -> None:
    jobs = [eigenvalues, spectral, product, draw, pooled, check, tridiagonal, histogram, coefficients, lanczos]
    by_name: dict[str, Any] = {job.__name__: job for job in [*jobs, feature_law, logistic_curve]}
    kernels = {f"{blas['version']} ({blas['architecture']})" for blas in ThreadpoolController().info()}
    print(f"NumPy {np.__version__}, SciPy {scipy.__version__}, OpenBLAS {', '.join(sorted(kernels))}", flush=True)
    previous = ""
    for line in sys.stdin:
        request = json.loads(line)
        if line != previous:
            variants = by_name[request["job"]](*request["arguments"])
            choices = [(name, threads) for name in variants for threads in request["threads"]]
        timings = {choice: measure(variants[choice[0]], choice[1], request["calls"]) for choice in choices}
        best = min(timings, key=lambda choice: timings[choice][0])
        previous, choices, (seconds, result) = line, [best], timings[best]
        print(json.dumps({"seconds": seconds, "variant": best[0], "result": np.ravel(result).tolist()}), flush=True)


if __name__ == "__main__":
    main()
