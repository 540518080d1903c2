"""`check`: the faults that would keep a graph from loading or running."""
