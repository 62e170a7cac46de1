# A missed tumour costs far more than a second look, so recall decides.
title: Breast cancer screening
description: Cross-validated predictions on the Wisconsin diagnostic data (Wolberg, Street and Mangasarian).
task: binary
positive: malignant
primary: recall
threshold: 0.3
models:
  decision tree:
    path: data/cancer/tree.csv
    about: {algorithm: decision tree, features: 30, scaled: no}
  logistic regression:
    path: data/cancer/logistic.csv
    about: {algorithm: logistic regression, features: 30, scaled: yes}
