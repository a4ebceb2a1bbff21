"""How often a verdict is wrong when the truth lies on the edge of the claim: python -m benchmarks.soundness"""
