"""The fate of a trace z′ = a z + c(s′): its cycles, bounds, moments and tail. docs/proofs/traces.md has the proofs."""
