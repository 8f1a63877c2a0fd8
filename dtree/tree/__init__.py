"""The learner. Read plain.py first: the rest is the same algorithm, made fast."""
