"""Whether each planted fault is found, and clean tables pass: python -m benchmarks.detection

It takes about 4 minutes. The tables are random evaluations of 2 to 5 models on 60, 300 or 3,000 observations, stored
as Parquet, JSON Lines or CSV with various digits. Each has a random choice of weights, clusters, repeats, derived
losses, surrogates, predictions and a written report. Faults are planted at 1%, 5% or 30% of the rows or of the value.
"""
