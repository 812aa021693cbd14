"""The sources of the Coq library. docs/proofs/coq.md describes them."""
