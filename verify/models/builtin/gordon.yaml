name: Gordon's chattering
description: >
  For `control`: Gordon (1996), with costs written as rewards, and not confirmed against the report. B and C share a
  weight, so SARSA's greedy action in A never settles. Try it with sarsa:epsilon=0.2.
states: [A, B, C]
actions: [up, down]
start: A
behavior: uniform
target: {A: down, B: up, C: up}  # Only the other commands use it.
discount: 1
action_features:
  A: {up: [1, 0, 0], down: [0, 1, 0]}
  B: {up: [0, 0, 1]}
  C: {up: [0, 0, 1]}
transitions:
  - {state: A, action: up, next: B}
  - {state: A, action: down, next: C}
  - {state: B, action: up, terminal: true, reward: -2}
  - {state: C, action: up, terminal: true, reward: -1}
