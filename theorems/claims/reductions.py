"""The sentences that say how a model outside a theorem's setting is brought into it.

A claim covers such a model only together with its reductions. docs/proofs/papers.md has the argument for each.
"""

ON_THE_SPAN = (
    "The updates do not span the whole space, so the claim is applied on their span, W. The initial eligibility trace "
    "and every other trace, a follow-on trace F included, must start as they do in a run with no past; θ then stays in "
    "θ₀ + W."
)
AS_LINEAR_SYSTEM = (
    "The discount is not one constant below 1, so the model is read as the linear system x = Kx + r̄ of section 5, "
    "with each state split by the transition that enters it."
)
RESCALED = (
    "Some rows of λ|K| sum to exactly 1, the weaker condition that section 5 mentions without a proof. Scaling each "
    "state by u = (I − λ|K|)⁻¹1 brings every row below 1, and only multiplies the trace by u."
)
CENTRED = "The average reward is taken as known, as in section 5, and subtracted from every reward."
SPLIT_BY_DISCOUNT = "The discount depends on the transition, so each state is split by the discount that enters it."
WITH_THE_CLOCK = (
    "Under a time limit the claim is applied to the chain of pairs of a state and the age of its episode. That chain "
    "is finite and irreducible, and a step that ends an episode is one that carries no trace on."
)
EMPHATIC_ACTION_VALUES = (
    "With action values the states are the pairs of a state and an action, and both traces are Yu's. Her ratio "
    "multiplies the whole error, and here it multiplies the next value alone. The difference is linear in the trace "
    "and has mean 0, so C and b are hers, and the conclusion is that of the theorem on any linear rule."
)
DEGENERATE_TRACE = (
    "A cycle amplifies here, but the trace is degenerate: it tends almost surely to a function of the state. So each "
    "run has a bound of its own, and the claim is applied to the runs that stay within K, for each K in turn."
)
OTHER_HARMONIC_STEPS = (
    "Yu states almost sure convergence for a running mean. Summing by parts carries it over to any steps c₁/(c₂ + t), "
    "as in Remark 3.5 of Yu (2010)."
)
ON_AN_INTERVAL = (
    "On an interval, Proposition 4.4 makes the averages converge from ξ-almost every initial state. The rest of the "
    "argument follows one path at a time, and never uses that the states are finitely many."
)
