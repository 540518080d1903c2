"""`Model` and `Signature`, with no knowledge of sessions or files."""
