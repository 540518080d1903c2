"""Forward inference of dtypes, shapes and small values."""
