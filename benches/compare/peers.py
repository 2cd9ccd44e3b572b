"""The Python side of the comparison. It reads a request a line, and answers each with a time and a result.

A job has several variants, such as two BLAS threads or two processes. The first request times them all, and later ones
the fastest.
"""

import ctypes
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
from scipy.linalg import eigvalsh
from scipy.linalg.lapack import dsterf, get_lapack_funcs
from threadpoolctl import ThreadpoolController, threadpool_limits

Array = NDArray[np.float64]
Variants = dict[str, Callable[[], Any]]

# A round ends early after this long, so that a slow peer need not make as many calls as we do.
ROUND_SECONDS = 0.5

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "tanh": lambda x: np.tanh(x, out=x),
    "relu": lambda x: np.maximum(x, 0, out=x),
}


@cache
def processes() -> Pool:
    return multiprocessing.get_context("fork").Pool(2, initializer=threadpool_limits, initargs=(1,))


def generator(seed: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(seed))  # NumPy's fastest


def packed_goe(size: int, seed: int, dtype: Any) -> Array:
    """The unscaled entries of one triangle, in LAPACK's packed order."""
    entries: Array = generator(seed).standard_normal(size * (size + 1) // 2, dtype=dtype)
    entries[diagonal_places(size)] *= math.sqrt(2)
    return entries


def diagonal_places(size: int) -> NDArray[np.int_]:
    return np.cumsum(np.arange(1, size + 1)) - 1


def unpacked(size: int, entries: Array) -> Array:
    """The upper triangle."""
    triangle: Array = get_lapack_funcs("tpttr", (entries,))(size, entries)[0]
    return triangle


def packed_spectrum(size: int, entries: Array) -> Array:
    """The eigenvalues of the entries over √N. NumPy's own solver would work in float64 whatever it is given."""
    values = eigvalsh(unpacked(size, entries), lower=False, overwrite_a=True, check_finite=False, driver="evd")
    return np.asarray(values, dtype=np.float64) / math.sqrt(size)


def image(size: int, sigma: str) -> Array:
    entries = ACTIVATIONS[sigma](packed_goe(size, 0, np.float64))
    entries /= math.sqrt(size)
    entries[diagonal_places(size)] /= 2
    upper = unpacked(size, entries)
    return upper + upper.T


def eigenvalues(path: str) -> Variants:
    a = np.load(path)
    return {"eigvalsh": lambda: np.linalg.eigvalsh(a)}


def mkl(path: str) -> Variants:
    library = ctypes.CDLL(str(next(Path(sys.prefix).glob("lib/libmkl_rt.so*"))))
    a = np.load(path)
    column_major = 102

    def run() -> Array:
        matrix = a.copy()
        values = np.empty(len(a))
        letters = ctypes.c_char(b"N"), ctypes.c_char(b"L")
        assert library.LAPACKE_dsyevd(column_major, *letters, len(a), matrix.ctypes, len(a), values.ctypes) == 0
        return values

    run()  # The first call loads the library's threads, which can be limited only then.
    return {"MKL's dsyevd": run}


def spectral(path: str) -> Variants:
    a = np.load(path)

    def run() -> Array:
        values, vectors = np.linalg.eigh(a)
        return np.asarray((vectors * np.tanh(values)) @ vectors.T)[-1]

    return {"eigh and a product": run}


def product(size: int) -> Variants:
    a = generator(0).standard_normal((size, size))
    b = a.copy()
    return {"dgemm": lambda: (a @ b)[0, :1]}


def draw(size: int, sigma: str) -> Variants:
    return {"NumPy": lambda: image(size, sigma)[-64:]}


def image_spectrum(size: int, seed: int, dtype: str) -> Array:
    return packed_spectrum(size, ACTIVATIONS["tanh"](packed_goe(size, seed, dtype)))


def over_trials(trial: Callable[..., Any], arguments: list[tuple[Any, ...]], finish: Callable[[Any], Any]) -> Variants:
    pool = processes()
    return {
        "SciPy": lambda: finish([trial(*each) for each in arguments]),
        "SciPy, two processes": lambda: finish(pool.starmap(trial, arguments, chunksize=1 + len(arguments) // 64)),
    }


def pooled(size: int, trials: int, dtype: str) -> Variants:
    arguments = [(size, seed, dtype) for seed in range(trials)]
    return over_trials(image_spectrum, arguments, lambda spectra: np.sort(np.concatenate(spectra)))


def check_trial(size: int, sigma: str, alpha: float, seed: int, dtype: str) -> Array:
    """The second moment, then the checker's forty statistics."""
    x = packed_goe(size, seed, dtype)
    y = ACTIVATIONS[sigma](x.copy())
    mean = y.mean()
    y -= mean
    x[diagonal_places(size)] = 0
    y[diagonal_places(size)] = 0
    own = packed_spectrum(size, y)
    y -= alpha * x
    residual = packed_spectrum(size, y)
    cuts = size * np.arange(1, 40, 2) // 40
    windows = [np.add.reduceat(values, cuts)[:-1] / np.diff(cuts) for values in (own, residual)]
    return np.concatenate([[own @ own / size], *windows, [np.vdot(x, y) / len(x), mean]])


def check(sigma: str, alpha: float, steps: list[tuple[int, int]], dtype: str) -> Variants:
    arguments = [(size, sigma, alpha, size + trial, dtype) for size, trials in steps for trial in range(trials)]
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
        result = run()
        made = 1
        while made < calls and time.perf_counter() - start < ROUND_SECONDS:
            result = run()
            made += 1
        return (time.perf_counter() - start) / made, result


def main() -> None:
    jobs = [eigenvalues, spectral, product, draw, pooled, check, tridiagonal, histogram, coefficients, lanczos]
    by_name: dict[str, Any] = {job.__name__: job for job in [*jobs, mkl, logistic_curve]}
    kernels = {f"{blas['version']} ({blas['architecture']})" for blas in ThreadpoolController().info()}
    print(f"NumPy {np.__version__}, SciPy {scipy.__version__}, OpenBLAS {', '.join(sorted(kernels))}", flush=True)
    sys.modules["peers"] = sys.modules[__name__]  # The other jobs' modules share this one's processes.
    for module in ("matrices", "settings", "learners"):
        by_name |= {job.__name__: job for job in importlib.import_module(module).JOBS}
    processes()  # Forking is safe only before MKL has started its threads.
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
