"""Reference fits, from scikit-learn and SciPy. Running it rewrites fits.json.

Each minimises the sum of the losses plus penalty * |weights|^2 / 2. The rows and labels are stored with the fits.
"""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog, minimize, root
from scipy.special import huber
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.svm import SVC

Array = NDArray[np.float64]

HUBER_THRESHOLD = 0.3
SHAPES = [(40, 5), (14, 9), (8, 13)]
PENALTIES = [0.0, 0.01, 3.0]
# On these rows, a C this large leaves a separable fit no slack.
HARD_MARGIN = 1e6


def with_ones(rows: Array, has_intercept: bool) -> Array:
    """The rows, and a last column for the intercept, which is 0 if there is none."""
    return np.column_stack([rows, np.full(len(rows), float(has_intercept))])


def coefficients(model: Any) -> Array:
    return np.append(model.coef_, model.intercept_)


def fit_square(rows: Array, labels: Array, penalty: float, has_intercept: bool) -> Array:
    if penalty == 0:
        return coefficients(LinearRegression(fit_intercept=has_intercept).fit(rows, labels))
    return coefficients(Ridge(alpha=penalty, fit_intercept=has_intercept, solver="svd").fit(rows, labels))


def fit_huber(rows: Array, labels: Array, penalty: float, has_intercept: bool) -> Array:
    design = with_ones(rows, has_intercept)
    penalties = np.append(np.full(rows.shape[1], penalty), float(not has_intercept))

    def objective(fit: Array) -> float:
        return float(huber(HUBER_THRESHOLD, labels - design @ fit).sum() + penalties @ fit**2 / 2)

    def gradient(fit: Array) -> Array:
        return penalties * fit - design.T @ np.clip(labels - design @ fit, -HUBER_THRESHOLD, HUBER_THRESHOLD)

    start = fit_square(rows, labels, penalty, has_intercept)
    if np.abs(gradient(start)).max() < 1e-12:
        return start
    fit: Array = root(gradient, minimize(objective, start, jac=gradient, tol=1e-10).x, tol=1e-14).x
    assert np.abs(gradient(fit)).max() < 1e-11
    return fit


def is_separable(rows: Array, signs: Array, has_intercept: bool) -> bool:
    margins = signs[:, None] * with_ones(rows, has_intercept)
    return bool(linprog(np.zeros(margins.shape[1]), -margins, -np.ones(len(rows)), bounds=(None, None)).success)


def fit_hinge(rows: Array, signs: Array, penalty: float, has_intercept: bool) -> Array:
    if penalty == 0 and not is_separable(rows, signs, has_intercept):
        return unpenalised_hinge(rows, signs, has_intercept)

    strength = 1 / penalty if penalty else HARD_MARGIN
    if not has_intercept:
        # SVC always has an intercept. With the mirror image of every sample, 0 is an optimal one.
        rows = np.vstack([rows, -rows])
        signs = np.append(signs, -signs)
        strength /= 2
    fit = coefficients(SVC(kernel="linear", C=strength, tol=1e-10).fit(rows, signs))
    fit[-1] *= has_intercept
    return fit


def unpenalised_hinge(rows: Array, signs: Array, has_intercept: bool) -> Array:
    """A linear program in the fit and one slack for each sample."""
    margins = signs[:, None] * with_ones(rows, has_intercept)
    samples, unknowns = margins.shape
    costs = np.append(np.zeros(unknowns), np.ones(samples))
    bounds = [(None, None)] * unknowns + [(0, None)] * samples
    fit: Array = linprog(costs, -np.hstack([margins, np.eye(samples)]), -np.ones(samples), bounds=bounds).x[:unknowns]
    return fit


def fit_logistic(rows: Array, signs: Array, penalty: float, has_intercept: bool) -> Array:
    if penalty == 0 and is_separable(rows, signs, has_intercept):
        return fit_hinge(rows, signs, penalty, has_intercept)
    strength = 1 / penalty if penalty else np.inf
    model = LogisticRegression(C=strength, fit_intercept=has_intercept, solver="newton-cholesky", tol=1e-13)
    return coefficients(model.fit(rows, signs))


def fits(rows: Array, labels: Array) -> Iterator[dict[str, Any]]:
    solvers = {"square": fit_square, "huber": fit_huber, "logistic": fit_logistic, "hinge": fit_hinge}
    for loss, penalty, has_intercept in itertools.product(solvers, PENALTIES, [False, True]):
        needs_signs = loss in ("logistic", "hinge")
        targets = np.sign(labels) if needs_signs else labels
        yield {
            "loss": loss,
            "penalty": penalty,
            "has_intercept": has_intercept,
            "is_max_margin": needs_signs and penalty == 0 and is_separable(rows, targets, has_intercept),
            "weights_and_intercept": solvers[loss](rows, targets, penalty, has_intercept).tolist(),
        }


def main() -> None:
    rng = np.random.default_rng(0)
    problems = []
    for samples, width in SHAPES:
        rows = (rng.standard_normal((samples, width)) + 0.5).round(3)
        labels = (rows[:, 0] - rows[:, 1] + rng.standard_normal(samples) + 0.3).round(3)
        problems.append({"rows": rows.tolist(), "labels": labels.tolist(), "fits": list(fits(rows, labels))})
    reference = {"huber_threshold": HUBER_THRESHOLD, "problems": problems}
    Path(__file__).with_suffix(".json").write_text(json.dumps(reference, indent=1) + "\n")


if __name__ == "__main__":
    main()
