# Six settings, each trained with three seeds. Which one wins, and what does it cost?
title: Random forest sweep
description: Predictions for 600 held-out images of the UCI optical digits data (Alpaydin and Kaynak).
task: multiclass
primary: accuracy
models:
  path: "data/digits_sweep/{model}/seed{seed}/preds.csv"
  about: params.json
columns: {repeat: seed}
baseline: trees10_depth6
measures: {nodes_visited: mean}
