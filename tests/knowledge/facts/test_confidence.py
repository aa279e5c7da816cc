import math

import numpy as np
import pytest

from camayoc._knowledge.facts import calibration, confidence

DAY = 86_400.0
H = 3 * DAY
FRESH, A = (0.4, 0.25), (0.9, 0.25 / 6)
FILE, COMMAND = confidence.QUIET_NOISE, confidence.LOUD_NOISE


def check(state, confirmed, noise=FILE, age=0.0, half_life=H):
    prior = confidence.aged(state[0], age, half_life)
    return confidence.updated(prior, confidence.aged_variance(state[1], age, half_life), confirmed, noise)


@pytest.mark.parametrize(
    ("start", "confirmed", "noise", "age", "expected"),
    [
        (FRESH, True, FILE, 0, (0.900000, 0.041667)),
        (FRESH, False, FILE, 0, (0.066667, 0.041667)),
        (FRESH, True, COMMAND, 0, (0.672727, 0.136364)),
        (FRESH, False, COMMAND, 0, (0.218182, 0.136364)),
        (A, True, FILE, 0, (0.945455, 0.022727)),
        (A, False, FILE, 0, (0.490909, 0.022727)),
        (A, False, COMMAND, 0, (0.790244, 0.036585)),
        (A, True, FILE, H, (0.980887, 0.046815)),
        (A, False, FILE, H, (0.044597, 0.046815)),
        (A, False, COMMAND, H, (0.202935, 0.213028)),
        (FRESH, True, FILE, DAY, (0.945450, 0.045292)),
    ],
)
def test_one_update(start, confirmed, noise, age, expected):
    assert check(start, confirmed, noise, age) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("times", "age", "half_life", "expected"),
    [(1440, 60, H, (0.943561, 0.002753)), (1000, 0, math.inf, (0.997916, 0.0001))],
)
def test_the_bare_filter_barely_moves_after_a_long_run(times, age, half_life, expected):
    state = A
    for _ in range(times):
        state = check(state, True, FILE, age, half_life)
    assert check(state, False, FILE, age, half_life) == pytest.approx(expected, abs=1e-6)


def test_ageing_serves_an_array_and_a_float():
    start, days = np.array([0.9, 0.9, 0.9, 0.9, 0.4, 1 / 15]), np.array([1, 3, 6, 30, 3, 9])
    expected = [0.817480, 0.7, 0.6, 0.500391, 0.45, 0.445833]
    assert confidence.aged(start, days * DAY, np.full(6, H)) == pytest.approx(expected, abs=1e-6)
    assert confidence.aged(0.9, 1e12, math.inf) == 0.9


@pytest.mark.parametrize(("start", "expected"), [(None, [0.65, 0.755, 0.8285]), (0.6, [0.72, 0.804, 0.8628])])
def test_a_member_that_is_seen_again(start, expected):
    assert [start := confidence.seen_again(start) for _ in expected] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("samples", "brier", "fitted", "score", "mapped"),
    [
        ([(0.4, True), (0.4, False), (0.9, True), (0.7, False)], 0.255, (0.570720, -0.225372), 0.3, 0.335827),
        ([(0.45, n < 20) for n in range(100)], 0.2225, (1.228134, -1.140668), 0.45, 0.2),
        ([(p, True) for p in (0.4, 0.9, 0.95, 0.97)], 0.09335, (1.232809, 4.546792), 0.1, 0.929189),
    ],
)
def test_the_platt_fit(samples, brier, fitted, score, mapped):
    found = calibration.fit(samples)
    assert (calibration.brier(samples), *found) == pytest.approx((brier, *fitted), abs=1e-5)
    assert calibration.platt(score, *found) == pytest.approx(mapped, abs=1e-5)
