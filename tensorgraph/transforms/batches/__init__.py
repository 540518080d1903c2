"""Following a new batch size into the nodes that have the old one baked in."""
