# Good mail in the spam folder is the costly mistake, so precision is gated. Spam is rare, so accuracy misleads.
title: Spam filter
description: Generated data, in which the candidate is better except on mail in Spanish.
task: binary
positive: spam
primary: average_precision
truth: data/spam/truth.csv
models:
  production:
    path: data/spam/production.csv
    about: {features: word counts, trees: 300}
  candidate:
    path: data/spam/candidate.csv
    about: {features: embeddings, trees: 300}
slices: [language]
baseline: production
gates:
  - {metric: precision, min: 0.8}
  - {metric: recall, max_regression: 0.02}
