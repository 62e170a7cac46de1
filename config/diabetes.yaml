title: Diabetes progression
description: Cross-validated predictions on the data of Efron, Hastie, Johnstone and Tibshirani (2004).
task: regression
truth: data/diabetes/truth.csv
models:
  decision tree: data/diabetes/tree.csv
  random forest: data/diabetes/forest.csv
  ridge: data/diabetes/ridge.csv
slices:
  - {column: age, bins: [40, 60]}
