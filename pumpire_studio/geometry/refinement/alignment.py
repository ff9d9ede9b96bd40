"""Aligning a patch with its template: inverse compositional Lucas-Kanade, with appearance projected out.

The model (Baker and Matthews, 2004; Hager and Belhumeur, 1998) is linear in the template T: gain, shift, offset, and
T's second derivatives, which stand for any slight blur or smear.
"""

import numpy as np
from numba import njit

REACH = 8
"""A patch spans this many samples to each side of its centre. A template has one more, for its derivatives."""
SIDE = 2 * REACH + 1
_TERMS = 7
_CLEAR_OF_CENTRE = 2  # so that an outline which passes by the centre falls in no more than three quadrants
_ITERATIONS = 10
_SETTLED = 0.02
_FARTHEST = 3.5


def model_terms(templates: np.ndarray) -> np.ndarray:
    """(n, 7, SIDE²), from templates (n, SIDE + 2, SIDE + 2): T, its two slopes, 1, and its three curvatures."""

    def at(right: int, down: int) -> np.ndarray:
        return templates[:, 1 + down : 1 + down + SIDE, 1 + right : 1 + right + SIDE]

    own, left, right, above, below = at(0, 0), at(-1, 0), at(1, 0), at(0, -1), at(0, 1)
    slopes = (right - left) / 2, (below - above) / 2
    curvatures = right + left - 2 * own, below + above - 2 * own, at(1, 1) + at(-1, -1) - at(1, -1) - at(-1, 1)
    return np.stack([own, *slopes, np.ones_like(own), *curvatures], axis=1).reshape(len(templates), _TERMS, SIDE**2)


def quadrant_samples() -> np.ndarray:
    """(4, side, side): the indices in a patch of its four corner squares."""
    indices, side = np.arange(SIDE**2).reshape(SIDE, SIDE), REACH + 1 - _CLEAR_OF_CENTRE
    return np.array([indices[:side, :side], indices[:side, -side:], indices[-side:, :side], indices[-side:, -side:]])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def align(
    image: np.ndarray,
    terms: np.ndarray,
    solvers: np.ndarray,
    rows: np.ndarray,
    warps: np.ndarray,
    quadrants: np.ndarray,
    results: np.ndarray,
) -> None:
    """Shift each warp (3, 3), from its template to `image`, until the two agree. `solvers` invert the terms' products.

    Each result is the centre (2); the residual's root mean square, in the template's units, overall and at the centre;
    the correlation overall and in the worst quadrant; and the pull (4) on the warp's linear part. It is left alone
    where alignment fails.
    """
    count = SIDE * SIDE
    patch, fitted = np.empty(count, np.float32), np.empty(count, np.float32)
    moments, weights = np.empty(_TERMS, np.float32), np.empty(_TERMS, np.float32)
    for index in range(len(rows)):
        basis, solver, warp = terms[rows[index]], solvers[rows[index]], warps[index]
        right = down = 0.0
        settled = False
        for _ in range(_ITERATIONS):
            if not _sample(image, warp, right, down, patch):
                break
            for term in range(_TERMS):
                moments[term] = _dot(basis[term], patch)
            for term in range(_TERMS):
                weights[term] = _dot(solver[term], moments)
            if weights[0] < 0.05:
                break
            step_right, step_down = weights[1] / weights[0], weights[2] / weights[0]
            length = np.sqrt(step_right**2 + step_down**2)
            right, down = right - step_right / max(length, 1.0), down - step_down / max(length, 1.0)
            settled = length < _SETTLED
            if settled or right**2 + down**2 > _FARTHEST**2:
                break
        if not settled:
            continue

        for sample in range(count):
            fitted[sample] = 0
        for term in range(_TERMS):
            for sample in range(count):
                fitted[sample] += weights[term] * basis[term, sample]
        result, scale = results[index], warp[2, 0] * right + warp[2, 1] * down + warp[2, 2]
        for axis in range(2):
            result[axis] = (warp[axis, 0] * right + warp[axis, 1] * down + warp[axis, 2]) / scale
        mean = moments[3] / count
        squares = central = uu = uv = vu = vv = variance = 0.0
        for row in range(SIDE):
            for column in range(SIDE):
                sample, x, y = row * SIDE + column, column - REACH, row - REACH
                residual = patch[sample] - fitted[sample]
                squares, variance = squares + residual**2, variance + (patch[sample] - mean) ** 2
                central += residual**2 * (max(abs(x), abs(y)) <= _CLEAR_OF_CENTRE)
                along_u, along_v = residual * basis[1, sample], residual * basis[2, sample]
                uu, uv, vu, vv = uu + along_u * x, uv + along_u * y, vu + along_v * x, vv + along_v * y
        gain = weights[0]
        result[2], result[3] = np.sqrt(squares / count) / gain, np.sqrt(central) / (2 * _CLEAR_OF_CENTRE + 1) / gain
        result[4], result[5] = np.sqrt(max(1 - squares / max(variance, 1e-6), 0)), 1
        for quadrant in quadrants:
            result[5] = min(result[5], _texture_correlation(patch, fitted, quadrant))
        result[6], result[7], result[8], result[9] = uu / gain, uv / gain, vu / gain, vv / gain


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _sample(image: np.ndarray, warp: np.ndarray, right: float, down: float, patch: np.ndarray) -> bool:
    """Bilinear. False if the patch leaves the image."""
    height, width = image.shape
    for row in range(SIDE):
        y = row - REACH + down
        u0, v0, w0 = warp[0, 1] * y + warp[0, 2], warp[1, 1] * y + warp[1, 2], warp[2, 1] * y + warp[2, 2]
        for column in range(SIDE):
            x = column - REACH + right
            scale = 1 / (warp[2, 0] * x + w0)
            u, v = (warp[0, 0] * x + u0) * scale, (warp[1, 0] * x + v0) * scale
            left, top = np.int64(u), np.int64(v)
            if u < 0 or v < 0 or left < 0 or top < 0 or left > width - 2 or top > height - 2:
                return False
            i, j, one = np.uint64(top), np.uint64(left), np.uint64(1)  # unsigned, so that numba does not wrap them
            upper = image[i, j] + (u - left) * (image[i, j + one] - image[i, j])
            lower = image[i + one, j] + (u - left) * (image[i + one, j + one] - image[i + one, j])
            patch[row * SIDE + column] = upper + (v - top) * (lower - upper) - 128
    return True


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = np.float32(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return float(total)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _texture_correlation(first: np.ndarray, second: np.ndarray, square: np.ndarray) -> float:
    """Over the samples `square`, without their mean or their slope: smooth shading would match anywhere."""
    side = len(square)
    a = b = ax = bx = ay = by = aa = ab = bb = 0.0
    for row in range(side):
        for column in range(side):
            one, other, x, y = (
                first[square[row, column]],
                second[square[row, column]],
                column - side // 2,
                row - side // 2,
            )
            a, ax, ay, aa = a + one, ax + one * x, ay + one * y, aa + one * one
            b, bx, by, bb = b + other, bx + other * x, by + other * y, bb + other * other
            ab += one * other
    count, spread = side**2, side**2 * (side**2 - 1) / 12
    aa -= a * a / count + (ax * ax + ay * ay) / spread
    bb -= b * b / count + (bx * bx + by * by) / spread
    return (ab - a * b / count - (ax * bx + ay * by) / spread) / np.sqrt(max(aa * bb, 1e-6))
