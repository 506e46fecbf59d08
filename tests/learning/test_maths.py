import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array, random_array
from scipy.special import expit, log_expit

from filterd.kit.maths import Labels, Linear, fit_line, fit_logistic, left_out_log_odds, logit, sigmoid


def problem(seed, rows=60, columns=40, density=0.15):
    dice = np.random.default_rng(seed)
    vectors = csr_array(random_array((rows, columns), density=density, random_state=dice))
    targets = np.where(dice.random(rows) < 0.2, dice.random(rows), dice.random(rows) < 0.4)
    return vectors, Labels(targets, dice.uniform(0.1, 2, rows)), Linear(dice.normal(size=columns), -2.0)


def solved_by_scipy(features, labels, mean, variances):
    def cost(point):
        odds = features @ point
        likelihood = labels.targets * log_expit(odds) + (1 - labels.targets) * log_expit(-odds)
        return ((point - mean) ** 2 / variances).sum() / 2 - labels.weights @ likelihood

    return minimize(cost, mean, method="BFGS", jac="3-point", options={"gtol": 1e-7}).x


@pytest.mark.parametrize(
    ("seed", "variance"), [(0, 0.1), (1, 1), (2, 10), (3, 100), (4, np.linspace(1, 50, 40))]
)
def test_the_fit_agrees_with_an_independent_solver(seed, variance):
    vectors, labels, prior = problem(seed)
    fitted = fit_logistic(vectors, labels, prior, variance, intercept_variance=7, tolerance=1e-12)
    expected = solved_by_scipy(
        np.column_stack([vectors.toarray(), np.ones(60)]),
        labels,
        np.append(prior.coefficients, prior.intercept),
        np.append(np.full(40, variance), 7),
    )
    assert np.append(fitted.coefficients, fitted.intercept) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_the_line_agrees_with_an_independent_solver(seed):
    _, labels, _ = problem(seed)
    scores = np.random.default_rng(seed).normal(labels.targets)
    expected = solved_by_scipy(np.column_stack([scores, np.ones(60)]), labels, np.array([18, -4]), [25, 100])
    assert fit_line(scores, labels, (18, -4), (25, 100)) == pytest.approx(expected, abs=1e-3)


def test_a_confidently_wrong_prior_is_overcome():
    vectors, labels = csr_array(np.eye(2)), Labels(np.array([1.0, 0.0]), np.full(2, 10.0))
    fitted = fit_logistic(vectors, labels, Linear(np.array([-200.0, 200.0]), 0), 1000, intercept_variance=3)
    assert list(fitted(vectors) > 0) == [True, False]


def test_with_no_rows_the_prior_stands():
    prior = Linear(np.array([1.0, -2.0]), 3.0)
    fitted = fit_logistic(
        csr_array((0, 2)), Labels(np.empty(0), np.empty(0)), prior, 10, intercept_variance=3
    )
    assert (list(fitted.coefficients), fitted.intercept) == ([1, -2], 3)


def test_left_out_scores_are_near_those_of_real_refits():
    vectors, labels, prior = problem(0, columns=600, density=0.01)
    model = fit_logistic(vectors, labels, prior, 3, intercept_variance=3)
    refitted = [
        fit_logistic(
            vectors,
            Labels(labels.targets, labels.weights * (np.arange(60) != row)),
            prior,
            3,
            intercept_variance=3,
        )(vectors)[row]
        for row in range(60)
    ]
    error = np.abs(left_out_log_odds(vectors, labels, model, 3) - refitted).mean()
    assert error < np.abs(model(vectors) - refitted).mean() / 5


def test_extreme_odds_stay_finite():
    values = np.array([-1e4, -3, 0, 3, 1e4])
    assert sigmoid(values) == pytest.approx(expit(values))
    assert np.isfinite(logit(sigmoid(values))).all()
