"""The papers' numbered claims, each tested against one model. Checking a model proves no theorem."""
