"""The peers of learners.rs."""

import importlib
import math
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matrices import relu_kernel
from peers import Array, Variants, generator, over_trials
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import brentq, minimize
from scipy.special import huber
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

TEST_SAMPLES = 2000


def ridge_error(samples: int, inputs: int, width: int, penalty: float, noise_variance: float, seed: int) -> float:
    """The test error of one fit on ReLU features, by the Cholesky factor of the smaller Gram matrix."""
    rng = generator(seed)
    rows = rng.standard_normal((samples + TEST_SAMPLES, inputs))
    weights = rng.standard_normal((inputs, width))
    weights /= math.sqrt(inputs * width)
    features = rows @ weights
    np.maximum(features, 0, out=features)

    training = features[:samples]
    labels = rows[:samples, 0] + math.sqrt(noise_variance) * rng.standard_normal(samples)
    is_wide = samples <= width
    gram = training @ training.T if is_wide else training.T @ training
    gram.flat[:: len(gram) + 1] += penalty
    solve = partial(cho_solve, cho_factor(gram.T, overwrite_a=True, check_finite=False), check_finite=False)
    fit = solve(labels) @ training if is_wide else solve(labels @ training)
    return float(np.mean((features[samples:] @ fit - rows[samples:, 0]) ** 2)) + noise_variance


def ridge(samples: int, inputs: int, width: int, penalty: float, noise_variance: float, fits: int) -> Variants:
    trials = [(samples, inputs, width, penalty, noise_variance, seed) for seed in range(fits)]
    if fits == 1:
        return {"one fit by Cholesky": lambda: math.log(ridge_error(*trials[0]))}
    variants = over_trials(ridge_error, trials, lambda errors: math.log(np.mean(errors)))
    return {f"{fits} fits, {name}": run for name, run in variants.items()}


def logistic_limit(inputs: int, width: int, counts: list[int], penalty: float) -> Variants:
    sys.path.append(str(Path(__file__).parents[2] / "tests/reference"))
    curves = importlib.import_module("curves")
    cases = [curves.model("logistic", inputs, [("relu", width)], samples, penalty) for samples in counts]
    return {"the reference solver": lambda: [curves.evaluate(case)["test_error"] for case in cases]}


def given_rows(path: str, samples: int, widths: list[int], penalty: float) -> Variants:
    """The errors of Louart, Liao and Couillet, from the closed form of ReLU's kernel."""
    table = np.load(path)
    rows, labels = np.ascontiguousarray(table[:, :-1]), table[:, -1]

    def run() -> list[float]:
        kernel = relu_kernel(rows)
        values, vectors = np.linalg.eigh(kernel[:samples, :samples])
        cross = kernel[samples:, :samples] @ vectors
        cross_squares = (cross**2).mean(axis=0)
        targets = labels[:samples] @ vectors

        def error(width: int) -> float:
            shift = brentq(lambda s: 1 - (values / (values + s)).sum() / width - penalty / s, penalty, 1e6)
            inverse = 1 / (values + shift)
            fit = inverse * targets
            unexplained = kernel.diagonal()[samples:].mean() - cross_squares @ (inverse + shift * inverse**2)
            scatter = (values @ fit**2) / (width - ((values * inverse) ** 2).sum())
            return math.log(np.mean((labels[samples:] - cross @ fit) ** 2) + unexplained * scatter)

        return [error(width) for width in widths]

    return {"eigh of the closed form": run}


def fit(path: str, samples: int, loss: str, penalty: float, threshold: float) -> Variants:
    """Each variant gives its training loss. The tolerances give that to about six digits."""
    table = np.load(path)[:samples]
    rows = table[:, :-1] / math.sqrt(table.shape[1] - 1)
    labels = table[:, -1].copy()

    def margins(model: Any) -> Array:
        return np.asarray(labels * (rows @ model.fit(rows, labels).coef_[0]))

    def logistic(solver: str) -> float:
        model = LogisticRegression(C=1 / penalty, fit_intercept=False, solver=solver, tol=1e-8, max_iter=10_000)
        return float(np.logaddexp(0, -margins(model)).mean())

    def hinge() -> float:
        model = LinearSVC(C=1 / penalty, loss="hinge", fit_intercept=False, tol=1e-5, max_iter=10**6, random_state=0)
        return float(np.maximum(1 - margins(model), 0).mean())

    def huber_objective(weights: Array) -> tuple[float, Array]:
        residuals = labels - rows @ weights
        value = huber(threshold, residuals).sum() + penalty * (weights @ weights) / 2
        return value, penalty * weights - np.clip(residuals, -threshold, threshold) @ rows

    def robust() -> float:
        start = np.zeros(rows.shape[1])
        weights = minimize(huber_objective, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-11}).x
        return float(huber(threshold, labels - rows @ weights).mean())

    by_loss: dict[str, Variants] = {
        "logistic": {f"scikit-learn, {solver}": partial(logistic, solver) for solver in ("lbfgs", "newton-cholesky")},
        "hinge": {"LinearSVC": hinge},
        "Huber": {"L-BFGS": robust},
    }
    return by_loss[loss]


JOBS = [ridge, logistic_limit, given_rows, fit]
