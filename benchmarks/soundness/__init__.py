"""How often a verdict is wrong when the truth lies on the edge of the claim: python -m benchmarks.soundness

Each scenario draws 600 samples from a known truth, or 300 where each needs an audit of its own, and audits them with
`lossaudit.check`. Its power is for a claim that is true by a set margin, which differs between scenarios. The true
values of metrics come from scikit-learn, sacrebleu and jiwer.
"""
