"""One file a task: which tallies, metrics and chart data it has."""

from evalreport.tasks import binary, multiclass, multilabel, regression

TASKS = {
    "binary": binary.TASK,
    "multiclass": multiclass.TASK,
    "multilabel": multilabel.TASK,
    "regression": regression.TASK,
}
