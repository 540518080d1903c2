"""Reading and writing graphs, in every format."""
