"""Certificates: a writer that collects witnesses, and a separate checker that imports nothing of ours."""
