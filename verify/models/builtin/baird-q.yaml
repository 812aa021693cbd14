name: Baird's star for Q-learning
description: >
  For `control`: Baird (1995), with 7 states and 15 weights. Every reward is 0, yet Q-learning diverges. The
  features follow public code, and were not confirmed against the paper.
states: [upper1, upper2, upper3, upper4, upper5, upper6, lower]
actions: [dashed, solid]
behavior: {dashed: 6/7, solid: 1/7}
target: solid  # Only the other commands use it.
discount: 0.99
action_features:
  upper1:
    dashed: [0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0]
    solid:  [2, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0]
  upper2:
    dashed: [0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0]
    solid:  [0, 2, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0]
  upper3:
    dashed: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0]
    solid:  [0, 0, 2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0]
  upper4:
    dashed: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0]
    solid:  [0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0]
  upper5:
    dashed: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0]
    solid:  [0, 0, 0, 0, 2, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0]
  upper6:
    dashed: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0]
    solid:  [0, 0, 0, 0, 0, 2, 0, 1, 0, 0, 0, 0, 0, 0, 0]
  lower:
    dashed: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]
    solid:  [0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 0, 0, 0]
transitions:
  - {state: upper1, action: dashed, next: upper1, probability: 1/6}
  - {state: upper1, action: dashed, next: upper2, probability: 1/6}
  - {state: upper1, action: dashed, next: upper3, probability: 1/6}
  - {state: upper1, action: dashed, next: upper4, probability: 1/6}
  - {state: upper1, action: dashed, next: upper5, probability: 1/6}
  - {state: upper1, action: dashed, next: upper6, probability: 1/6}
  - {state: upper1, action: solid, next: lower}
  - {state: upper2, action: dashed, next: upper1, probability: 1/6}
  - {state: upper2, action: dashed, next: upper2, probability: 1/6}
  - {state: upper2, action: dashed, next: upper3, probability: 1/6}
  - {state: upper2, action: dashed, next: upper4, probability: 1/6}
  - {state: upper2, action: dashed, next: upper5, probability: 1/6}
  - {state: upper2, action: dashed, next: upper6, probability: 1/6}
  - {state: upper2, action: solid, next: lower}
  - {state: upper3, action: dashed, next: upper1, probability: 1/6}
  - {state: upper3, action: dashed, next: upper2, probability: 1/6}
  - {state: upper3, action: dashed, next: upper3, probability: 1/6}
  - {state: upper3, action: dashed, next: upper4, probability: 1/6}
  - {state: upper3, action: dashed, next: upper5, probability: 1/6}
  - {state: upper3, action: dashed, next: upper6, probability: 1/6}
  - {state: upper3, action: solid, next: lower}
  - {state: upper4, action: dashed, next: upper1, probability: 1/6}
  - {state: upper4, action: dashed, next: upper2, probability: 1/6}
  - {state: upper4, action: dashed, next: upper3, probability: 1/6}
  - {state: upper4, action: dashed, next: upper4, probability: 1/6}
  - {state: upper4, action: dashed, next: upper5, probability: 1/6}
  - {state: upper4, action: dashed, next: upper6, probability: 1/6}
  - {state: upper4, action: solid, next: lower}
  - {state: upper5, action: dashed, next: upper1, probability: 1/6}
  - {state: upper5, action: dashed, next: upper2, probability: 1/6}
  - {state: upper5, action: dashed, next: upper3, probability: 1/6}
  - {state: upper5, action: dashed, next: upper4, probability: 1/6}
  - {state: upper5, action: dashed, next: upper5, probability: 1/6}
  - {state: upper5, action: dashed, next: upper6, probability: 1/6}
  - {state: upper5, action: solid, next: lower}
  - {state: upper6, action: dashed, next: upper1, probability: 1/6}
  - {state: upper6, action: dashed, next: upper2, probability: 1/6}
  - {state: upper6, action: dashed, next: upper3, probability: 1/6}
  - {state: upper6, action: dashed, next: upper4, probability: 1/6}
  - {state: upper6, action: dashed, next: upper5, probability: 1/6}
  - {state: upper6, action: dashed, next: upper6, probability: 1/6}
  - {state: upper6, action: solid, next: lower}
  - {state: lower, action: dashed, next: upper1, probability: 1/6}
  - {state: lower, action: dashed, next: upper2, probability: 1/6}
  - {state: lower, action: dashed, next: upper3, probability: 1/6}
  - {state: lower, action: dashed, next: upper4, probability: 1/6}
  - {state: lower, action: dashed, next: upper5, probability: 1/6}
  - {state: lower, action: dashed, next: upper6, probability: 1/6}
  - {state: lower, action: solid, next: lower}
