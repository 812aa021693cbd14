"""The formulas of the papers on SymPy matrices, straight from a document: an independent route to every quantity."""

import sympy


def rational(entry):
    return sympy.Rational(str(entry))


def per_state(document, key, default):
    value = document.get(key, default)
    return (
        [rational(entry) for entry in value]
        if isinstance(value, list)
        else [rational(value)] * len(document["features"])
    )


def quantities(document, kept):
    """For an MDP with numbered states, restricted to the states in `kept`."""
    size = len(document["features"])
    behavior, chain, reward = sympy.zeros(size), sympy.zeros(size), sympy.zeros(size, 1)
    discounts = per_state(document, "discount", None)
    for row in document["transitions"]:
        state, chance = row["state"], rational(row.get("probability", 1))
        taken, wanted = (rational(document[key][state][row["action"]]) * chance for key in ("behavior", "target"))
        reward[state] += wanted * row.get("reward", 0)
        if row.get("terminal"):
            behavior[state, :] += taken * sympy.Matrix([per_state(document, "start", None)])
        else:
            behavior[state, row["next"]] += taken
            chain[state, row["next"]] += wanted * rational(row.get("discount", discounts[row["next"]]))

    def restricted(values):
        return sympy.Matrix(values).extract(kept, range(sympy.Matrix(values).cols))

    behavior, chain, reward = behavior.extract(kept, kept), chain.extract(kept, kept), restricted(reward)
    phi = restricted([[rational(entry) for entry in row] for row in document["features"]])
    identity, lambdas = sympy.eye(len(kept)), sympy.diag(*restricted(per_state(document, "lambda", 0)))
    if "weighting" in document:
        weighting = restricted(per_state(document, "weighting", None))
    else:
        (weighting,) = (behavior.T - identity).nullspace()
        weighting /= sum(weighting)
    interest = weighting.multiply_elementwise(restricted(per_state(document, "interest", 1)))
    # The emphasis as Sutton, Mahmood and White define it, without follow-on weights.
    multistep = (identity - chain * lambdas).inv()
    emphasis = (multistep * (identity - chain)).T.inv() * interest
    found = {"d": weighting, "v": (identity - chain).inv() * reward, "m": emphasis, "phi": phi}
    for name, weights in (("td", weighting), ("etd", emphasis)):
        left = phi.T * sympy.diag(*weights) * multistep
        found[name] = (left * (chain - identity) * phi, left * reward, weights)
    return found
