format: tdverify-model/1
name: A degenerate trace
states: 2
behavior_chain:
- ['0.25', '0.75']
- [1, 0]
target_chain:
- ['0.75', '0.25']
- [1, 0]
rewards: [0, 0]
features:
- [1]
- [-17/3]
discount: '0.5'
lambda: 1
