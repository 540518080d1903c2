"""Measures that accumulate over batches, in variables that `local_variables_initializer` resets.

Each function returns the value so far, and a tensor that adds a batch when it is fetched.
"""

from tensorgraph.exports import export_all
from tensorgraph.metrics.classification import (
    auc as auc,
    false_negatives as false_negatives,
    false_positives as false_positives,
    mean_iou as mean_iou,
    mean_per_class_accuracy as mean_per_class_accuracy,
    precision as precision,
    precision_at_thresholds as precision_at_thresholds,
    recall as recall,
    recall_at_thresholds as recall_at_thresholds,
    true_negatives as true_negatives,
    true_positives as true_positives,
)
from tensorgraph.metrics.means import (
    accuracy as accuracy,
    mean as mean,
    mean_absolute_error as mean_absolute_error,
    mean_squared_error as mean_squared_error,
    mean_tensor as mean_tensor,
    percentage_below as percentage_below,
    root_mean_squared_error as root_mean_squared_error,
)

export_all(globals())
