"""The certificate for a result of `check`."""

from theorems.methods.rule import ratio_looks_ahead
from verify.certificates import checker, opening
from verify.certificates.encoding import Encoding, JsonObject
from verify.certificates.mean_witnesses import mean_witnesses
from verify.certificates.rules import encoded_mean, reduced_name
from verify.certificates.trace_witnesses import trace_witnesses
from verify.results.check import Result


def check_certificate(result: Result) -> JsonObject:
    model = opening.require_certifiable(result.analysis.problem)
    opening.require_few(result.methods)
    exact = {x: opening.in_fractions(x) for x in {result.analysis, *result.analyses.values()}}
    analyses = {key: exact[result.analyses[key]] for key in result.methods}
    looks_ahead = ratio_looks_ahead(model.form)
    rules = {key: encoded_mean(x.rules[key], looks_ahead) for key, x in analyses.items()}
    shared, read = opening.opening(encoding := Encoding(model), exact[result.analysis], rules.values())
    solutions: list[JsonObject] = []
    methods = {}
    for key, analysis in analyses.items():
        own = analysis.finite_quantities.model
        with opening.certifying(key):
            method = opening.method_entry(rules[key], encoding, own, opening.overrides_of(key, model, own))
            witnesses = mean_witnesses(method, read, analysis.finite_mean(key), solutions)
        name = reduced_name(key, analysis.rules[key], looks_ahead)
        methods[opening.stored_name(name, method, read)] = method | witnesses
    traces = exact[result.analysis].traces
    return {
        "format": checker.Certificate.FORMAT,
        "name": result.name,
        **shared,
        "solutions": solutions,
        "methods": methods,
        "traces": None if traces is None or model.time_limit else trace_witnesses(traces, encoding),
    }
