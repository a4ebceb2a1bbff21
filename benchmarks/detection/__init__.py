"""Whether each planted fault is found, and clean tables pass: python -m benchmarks.detection"""
