"""How often the long-run check and the check of θ are wrong: `python benchmarks/simulation_calibration.py`.

The baseline for false alarms is what one would write first: a Student-t interval at the same confidence, from the same
runs with the full trace.
"""

import argparse
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
from scipy import stats

import verify
from theorems.linalg.numbers.arrays import ONE, Floats
from theorems.mean.analysis import analyze
from verify.models.parse.schedules import read_schedule
from verify.results.simulation import FALSE_ALARM
from verify.simulation.crosschecks import exact_side
from verify.simulation.crosschecks.long_run import averages, long_run_check
from verify.simulation.crosschecks.planning import RUNS, USUAL_STEPS, Planner
from verify.simulation.crosschecks.weights_check import Forecast, tested_times, weights_check
from verify.simulation.engine.learner import Algorithm
from verify.simulation.engine.running import Crew
from verify.simulation.engine.settings import InitialCondition, read_choice, read_method
from verify.simulation.oracle.probing import probing_model
from verify.support.text import table

LENGTHS = (100, 1000, 10_000, 100_000, USUAL_STEPS)
RESOLUTION = 0.04


def two_states(behavior: tuple[str, str], target: tuple[str, str], **rest: object) -> verify.Model:
    """Each pair holds the chances of leaving the two states."""

    def chain(first: str, second: str) -> list[list[Fraction]]:
        return [[1 - Fraction(first), Fraction(first)], [Fraction(second), 1 - Fraction(second)]]

    settings = {"features": [[1], [3]], "rewards": [1, -2], "discount": "0.9", "lambda": "1/2", **rest}
    return verify.from_dict({"behavior_chain": chain(*behavior), "target_chain": chain(*target), **settings})


def both(*models: verify.Model | str) -> list[tuple[verify.Model, str]]:
    return [(model, method) for model in map(verify.load, models) for method in ("lstd", "elstd")]


def families() -> dict[str, list[tuple[verify.Model, str]]]:
    plain = ("baird", "theta-2theta", "linear-system", "unit-interval")
    slow = [
        two_states((p, q), (p, q)) for p, q in (("1e-2", "2e-2"), ("1e-4", "1e-4"), ("1e-6", "3e-6"), ("1e-9", "1e-9"))
    ]
    rare = [two_states((p, "1/2"), (p, "1/2"), rewards=[1, 1 / Fraction(p)]) for p in ("1e-4", "1e-8")]
    return {
        "light tails": both("boyan", "collision", "five-state-chain", "random-walk")
        + [(verify.load(name), "lstd") for name in plain]
        + [(verify.load("collision"), "tdc"), (verify.from_dict(probing_model() | {"time_limit": 3}), "etd")],
        "infinite variance": [
            *both("yu-appendix", verify.load("baird", lambda_="0.9"), verify.load("theta-2theta", lambda_="0.9")),
            *((verify.load(name), "elstd") for name in ("baird", "theta-2theta")),
        ],
        "slow mixing": both(*slow),
        "finite but enormous variance": both(
            *rare,
            verify.load("theta-2theta", discount="0.7071", lambda_=1),
            two_states(("1e-8", "1/2"), ("1/2", "1/2"), **{"lambda": 0}),
        ),
    }


class Trial:
    def __init__(self, model: verify.Model, method: str) -> None:
        problem, (choice, _) = model.problem(), read_choice(method)
        self.method = read_method(problem, choice, least_squares=True)
        analysis = analyze(problem, rules={method: self.method.rule})
        self.mean, self.sampler = (
            exact_side.MeanUpdate(analysis, method, self.method),
            exact_side.sampler(analysis, choice.rule),
        )
        self.equation = self.mean.equation

    def verdicts(self, equation: Floats, steps: int, seed: int) -> tuple[str, bool]:
        """The check's verdict, and whether the t interval rejects."""
        planner = Planner(*self.mean.chain(self.sampler), None, equation, RESOLUTION)
        plan = planner.plan(steps, self.mean.tails[0])
        samples = averages(self.sampler, self.method, planner, plan, seed, Crew())
        full = samples[:, -1]
        bars = stats.t.isf(FALSE_ALARM / 2 / full.shape[1], RUNS - 1) * full.std(axis=0, ddof=1) / RUNS**0.5
        rejected = (np.abs(full.mean(axis=0) - planner.exact) > bars + 1e-9).any()
        return long_run_check(planner, plan, samples).verdict, bool(rejected)

    def planted(self, everywhere: bool, factor: float) -> Floats:
        wrong = self.equation.copy()
        matrix, sizes = wrong[:, :-1], np.abs(self.sampler.chain.tables.features).max(axis=0)
        sizes = np.resize(sizes, len(matrix))
        largest = np.unravel_index(np.abs(matrix / np.outer(sizes, sizes)).argmax(), matrix.shape)
        matrix[... if everywhere else largest] *= factor
        return wrong


def weights_families() -> dict[str, list[tuple[verify.Model | str, str, str]]]:
    timed = verify.from_dict(probing_model() | {"time_limit": 3})
    rare = two_states(("1e-4", "1/2"), ("1e-4", "1/2"), rewards=[1, 10**4], **{"lambda": 0})
    return {
        "small steps": [
            ("random-walk", "td", "1/(100+t)"),
            ("boyan", "etd", "0.001"),
            ("five-state-chain", "gtd2", "0.002"),
            ("collision", "tdc", "0.002"),
            (timed, "htd", "0.001"),
        ],
        "wild or diverging runs": [
            ("collision", "etd", "0.0195"),
            ("collision", "etd", "0.1"),
            ("baird", "td-sutton", "0.1"),
            ("theta-2theta", "td", "0.3"),
            (rare, "td", "0.01"),
        ],
    }


class WeightsTrial:
    def __init__(self, model: verify.Model | str, name: str, step_sizes: str) -> None:
        problem = verify.load(model).problem()
        problem = replace(problem, initial_weights=problem.initial_weights + ONE)
        method = read_method(problem, *read_choice(name))
        analysis = analyze(problem, rules={name: method.rule})
        first = InitialCondition(None, {}).estimate(method, problem.initial_weights)
        self.algorithm = Algorithm(method, problem.feature_count, read_schedule(step_sizes), first)
        self.sampler, self.measure = exact_side.sampler(analysis, method.rule), exact_side.ValueErrors(analysis.fit)
        self.forecast, self.times = Forecast(analysis, self.algorithm, None), tested_times(1000)
        self.errors, moments = self.forecast.errors(self.times, 1000), self.forecast.moments(self.times)
        self.forecast.moments = lambda _: moments

    def verdict(self, seed: int, percent: int = 0) -> str:
        """With the runs' step sizes too large by that many percent."""
        schedule = self.algorithm.schedule
        schedule = replace(schedule, scale=schedule.scale * (100 + percent) / 100)
        self.forecast.algorithm = replace(self.algorithm, schedule=schedule)
        given = (self.errors, self.measure, self.sampler, self.times, RESOLUTION, False, seed, Crew())
        return weights_check(self.forecast, *given).verdict


def weights_table(checks: int) -> str:
    trials = {name: [WeightsTrial(*case) for case in cases] for name, cases in weights_families().items()}
    cases = [(f"correct code, {name}", members, 0) for name, members in trials.items()]
    cases += [(f"small steps made {x}% too large", trials["small steps"], x) for x in (5, 10)]
    rows = [["The check of θ", "checks", "agrees", "inconclusive", "disagrees"]]
    for case, (name, members, percent) in enumerate(cases):
        count = checks // (4 if percent else 1)
        counts = Counter(members[at % len(members)].verdict(case * checks + at, percent) for at in range(count))
        rows.append([name, str(count), *(str(counts[key]) for key in rows[0][2:])])
    return table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=100, help="of correct code in each family, and twice that for θ")
    parser.add_argument("--planted", type=int, default=28, help="errors of each of the two kinds")
    options = parser.parse_args()
    trials = {name: [Trial(*case) for case in cases] for name, cases in families().items()}
    rows = [["Correct code", "checks", "agrees", "inconclusive", "disagrees", "t interval rejects"]]
    for family, (name, members) in enumerate(trials.items()):
        cases, counts = list(product(members, LENGTHS)), Counter[str]()
        for index in range(options.checks):
            trial, steps = cases[index % len(cases)]
            verdict, rejected = trial.verdicts(trial.equation, steps, seed=family * options.checks + index)
            counts.update([verdict, *["rejected"] * rejected])
        rows.append([name, str(options.checks), *(str(counts[key]) for key in (*rows[0][2:5], "rejected"))])
    print(table(rows), flush=True)
    rows = [["5% error planted, light tails", "checks", "agrees", "inconclusive", "disagrees"]]
    for name, everywhere in (("in all of C", True), ("in its largest entry", False)):
        planted, counts = list(product(trials["light tails"], (1.05, 0.95))), Counter[str]()
        for index in range(options.planted):
            trial, factor = planted[index % len(planted)]
            seed = 10**6 * (1 + everywhere) + index
            counts[trial.verdicts(trial.planted(everywhere, factor), USUAL_STEPS, seed)[0]] += 1
        rows.append([name, str(options.planted), *(str(counts[key]) for key in rows[0][2:])])
    print("\n" + table(rows), flush=True)
    print("\n" + weights_table(2 * options.checks))


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main()
