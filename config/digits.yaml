title: Handwritten digits
description: Cross-validated predictions on the UCI optical digits data (Alpaydin and Kaynak).
task: multiclass
columns: {score: "p_{class}"}
models:
  naive Bayes: data/digits/bayes.csv
  logistic regression: data/digits/logistic.csv
