"""The search's screen beside NumPy written by hand, on the same candidates; then whole searches, and one sweep.

Both screens start from the same table of option numbers and run on one core. The first NumPy baseline is what one
writes at once, with stacked matrices and `linalg.solve`. The second is tuned: each matrix entry is one array, the
solves are written out, and the work goes in pieces that fit the cache.

    python benchmarks/search_speed.py [screens] [searches] [sweep]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import header, row, tdverify

import verify
from verify.models.methods import read_methods
from verify.results.expectations import read_expectations
from verify.searching.families import CandidateFamily, Limits, Shape
from verify.searching.screen import screen_for

CANDIDATES = 1 << 19
PIECE = 1 << 13
NOISE = 1e-12
LAMBDA_CLAIMS = ["td:lambda=0=stable", "td:lambda=1/2=unstable"]
SEARCHES = {
    "TD diverges, with two states": "--where td=unstable --states 2",
    "TD diverges on-policy, with a λ for each state": "--where td=unstable --on-policy --state-lambda",
    "TD is stable at λ = 0 and unstable at 1/2": "--where td:lambda=0=stable --where td:lambda=1/2=unstable",
    "ETD has a larger error than TD": "--where error(etd)>error(td)",
    "TDRC is unstable where TDC is stable": "--where tdrc=unstable --where tdc=stable",
    "Tree-backup diverges with action values": "--where tree-backup=unstable --action-values",
}


def looked_up(family, choices):
    """For each key of the model, arrays whose last axis runs over the candidates."""
    found = {}
    for (slot, grid), chosen in zip(family.grids.items(), choices, strict=True):
        if slot.key != "reward" and len(grid) > 1:
            found.setdefault(slot.key, []).append(np.ascontiguousarray(grid.floats.T).take(chosen, axis=1, mode="clip"))
    return found


def verdict(trace, determinant, wanted):
    """Of a matrix of size 1 or 2."""
    if wanted == "stable":
        return (trace < -NOISE) & (determinant > NOISE)
    return (trace > NOISE) | (determinant < -NOISE)


def stacked_numpy(family, choices, claims):
    (n, actions, width), parts = family.shape, looked_up(family, choices)
    moves = np.moveaxis(np.array(parts["transitions"]), -1, 0).reshape(-1, n, actions, n)
    behavior, target = (np.einsum("sab,bsat->bst", np.array(parts[key]), moves) for key in ("behavior", "target"))
    features = np.array(parts["features"])[:, 0].T.reshape(-1, n, width)
    identity, chain = np.eye(n), parts["discount"][0][0][:, None, None] * target
    system = (identity - behavior + 1).transpose(0, 2, 1)
    passed = abs(np.linalg.det(system)) > NOISE
    system[~passed] = identity
    visits = np.linalg.solve(system, np.ones((n, 1)))
    passed &= (visits > NOISE).all(axis=(1, 2))
    for lambda_, wanted in claims:
        right = chain @ features - features
        own = parts["lambda"][0][0][:, None, None] if lambda_ is None else lambda_
        right = right if lambda_ == 0 else np.linalg.solve(identity - own * chain, right)
        matrix = (visits * features).transpose(0, 2, 1) @ right
        passed &= verdict(np.trace(matrix, axis1=1, axis2=2), np.linalg.det(matrix) if width > 1 else 1, wanted)
    return passed


def solved(rows, n):
    """Elimination on lists of arrays. The right-hand sides follow the first n columns."""
    for i in range(n):
        inverse = 1 / rows[i][i]
        rows[i][i + 1 :] = [x * inverse for x in rows[i][i + 1 :]]
        for j in range(n):
            if j != i:
                rows[j][i + 1 :] = [x - rows[j][i] * y for x, y in zip(rows[j][i + 1 :], rows[i][i + 1 :], strict=True)]
    return [own[n:] for own in rows]


def dot(left, right):
    first, *rest = (x * y for x, y in zip(left, right, strict=True))
    for term in rest:
        first += term
    return first


def tuned_piece(family, choices, claims):
    (n, actions, width), parts = family.shape, looked_up(family, choices)
    states, moves = range(n), parts["transitions"]
    P, Q = (
        [dot(parts[key][s], moves[s * actions : (s + 1) * actions]) for s in states] for key in ("behavior", "target")
    )
    K = [parts["discount"][0] * own for own in Q]
    columns = [[parts["features"][s * width + j][0] for s in states] for j in range(width)]
    # Visits between two visits to state 0, which need no normalising for a verdict.
    rows = [[(s == t) - P[s][t] for s in range(1, n)] + [P[0][t]] for t in range(1, n)]
    visits = [1, *(own[0] for own in solved(rows, n - 1))]
    passed = np.logical_and.reduce([(own > NOISE) & (own < 1 / NOISE) for own in visits[1:]])
    weighted = [[column[0], *(visits[s] * column[s] for s in range(1, n))] for column in columns]
    differences = [[dot(K[s], column) - column[s] for column in columns] for s in states]
    for lambda_, wanted in claims:
        right, own = differences, parts["lambda"][0] if lambda_ is None else lambda_
        if lambda_ != 0:
            right = solved([[*(np.eye(n)[s, :, None] - own * K[s]), *differences[s]] for s in states], n)
        C = [[dot(left, [entries[j] for entries in right]) for j in range(width)] for left in weighted]
        if width == 1:
            passed &= verdict(C[0][0], 1, wanted)
        else:
            passed &= verdict(C[0][0] + C[1][1], C[0][0] * C[1][1] - C[0][1] * C[1][0], wanted)
    return passed


def tuned_numpy(family, choices, claims):
    with np.errstate(all="ignore"):
        pieces = range(0, choices.shape[1], PIECE)
        return np.concatenate([tuned_piece(family, choices[:, at : at + PIECE], claims) for at in pieces])


def timed(function, *arguments, repeats=3):
    """The answer, and the least processor time."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        answer = function(*arguments)
        times.append(time.process_time() - began)
    return answer, min(times)


def screens():
    header("Claims", "States, actions, features", "Passed", "Screen", "Tuned NumPy", "Stacked NumPy", "Disagreements")
    by_hand = {"td=unstable": (None, "unstable"), LAMBDA_CLAIMS[0]: (0, "stable"), LAMBDA_CLAIMS[1]: (0.5, "unstable")}
    for texts, shape in [(["td=unstable"], (2, 2, 1)), (LAMBDA_CLAIMS, (3, 2, 1)), (LAMBDA_CLAIMS, (4, 2, 2))]:
        family, claims = CandidateFamily(Shape(*shape), Limits()), read_expectations(texts)
        screen = screen_for(family, claims, {x.key: x for x in read_methods([claim.subject for claim in claims])})
        choices = family.drawn(np.random.default_rng(0), CANDIDATES)
        passed, seconds = timed(screen.passed, choices[screen.slots])
        arguments = family, choices, [by_hand[text] for text in texts]
        others = [timed(tuned_numpy, *arguments), timed(stacked_numpy, *arguments, repeats=1)]
        row(
            ", ".join(f"`{text}`" for text in texts),
            ", ".join(map(str, shape)),
            f"{passed.sum():,} of {CANDIDATES:,}",
            f"{CANDIDATES / seconds / 1e6:.1f} M/s",
            *(f"{CANDIDATES / own / 1e6:.1f} M/s ({own / seconds:.1f}x the time)" for _, own in others),
            str(max((theirs != passed).sum() for theirs, _ in others)),
        )


def searches():
    header("Search", "Found", "Seconds")
    for title, arguments in SEARCHES.items():
        done = tdverify("search", *arguments.split())
        row(title, done.output.removeprefix("Found a model with ").partition(".")[0], f"{done.seconds:.1f}")


def sweep():
    header("Sweep", "Seconds", "A loop of `check`, from 5 of the 50 sets")
    with tempfile.TemporaryDirectory() as folder:
        arguments = ["collision", "--method", "all", "--lambda", "0,0.5,0.9", "--random-features", 50]
        done = tdverify("sweep", *arguments, "--output", Path(folder) / "table.csv", repeats=3)
    sets = verify.sweep("collision", methods="all", random_features=5).feature_sets.values()
    models = [verify.load("collision", features=x, lambda_=y) for x in sets for y in (0, 0.5, 0.9)]
    began = time.perf_counter()
    errors = [own.error for model in models for own in verify.check(model, methods="all").methods.values()]
    seconds = (time.perf_counter() - began) * 2100 / len(errors)
    row(done.output.strip(), f"{done.seconds:.1f}", f"{seconds:.1f} ({seconds / done.seconds:.1f}x the time)")


if __name__ == "__main__":
    for part in (screens, searches, sweep):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
            print()
