"""Control: what Q-learning, SARSA and their batch forms do in the mean. docs/proofs/control.md has the arguments."""
