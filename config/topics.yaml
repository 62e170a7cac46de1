title: Article topics
description: Generated data. An article may have any number of topics.
task: multilabel
classes: [business, culture, health, politics, science]
truth: {path: data/topics/truth.csv, columns: {label: "{class}"}}
threshold: {maximize: f1}
models:
  keywords: {path: data/topics/keywords.csv, columns: {score: "{class}"}}
  embeddings: {path: data/topics/embeddings.csv, columns: {score: "{class}"}}
