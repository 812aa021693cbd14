name: The 19-state random walk
description: >
  Sutton and Barto (2018), example 7.1, on which they compare values of λ. On-policy and
  tabular, with the true values -0.9, -0.8, ..., 0.9.
states: [s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11, s12, s13, s14, s15, s16, s17, s18, s19]
actions: [left, right]
transitions:
  - {state: s1, action: left, terminal: true, reward: -1}
  - {state: s1, action: right, next: s2}
  - {state: s2, action: left, next: s1}
  - {state: s2, action: right, next: s3}
  - {state: s3, action: left, next: s2}
  - {state: s3, action: right, next: s4}
  - {state: s4, action: left, next: s3}
  - {state: s4, action: right, next: s5}
  - {state: s5, action: left, next: s4}
  - {state: s5, action: right, next: s6}
  - {state: s6, action: left, next: s5}
  - {state: s6, action: right, next: s7}
  - {state: s7, action: left, next: s6}
  - {state: s7, action: right, next: s8}
  - {state: s8, action: left, next: s7}
  - {state: s8, action: right, next: s9}
  - {state: s9, action: left, next: s8}
  - {state: s9, action: right, next: s10}
  - {state: s10, action: left, next: s9}
  - {state: s10, action: right, next: s11}
  - {state: s11, action: left, next: s10}
  - {state: s11, action: right, next: s12}
  - {state: s12, action: left, next: s11}
  - {state: s12, action: right, next: s13}
  - {state: s13, action: left, next: s12}
  - {state: s13, action: right, next: s14}
  - {state: s14, action: left, next: s13}
  - {state: s14, action: right, next: s15}
  - {state: s15, action: left, next: s14}
  - {state: s15, action: right, next: s16}
  - {state: s16, action: left, next: s15}
  - {state: s16, action: right, next: s17}
  - {state: s17, action: left, next: s16}
  - {state: s17, action: right, next: s18}
  - {state: s18, action: left, next: s17}
  - {state: s18, action: right, next: s19}
  - {state: s19, action: left, next: s18}
  - {state: s19, action: right, terminal: true, reward: 1}
start: s10
behavior: uniform
target: uniform
features: one-hot
discount: 1
