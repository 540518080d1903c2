"""`diff`: the differences between two graphs or models."""
