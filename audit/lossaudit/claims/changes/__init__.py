"""What changed between the two models of a claim, observation by observation.

For a mean, that is the number that is averaged, which for RMSE is the squared error. For a quantile it is the column's
value, and for a metric of predicted classes, such as F1, whether the prediction is right. With those two, slices have
counts and no share of the difference. Repeats are combined first.
"""
