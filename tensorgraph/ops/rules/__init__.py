"""What the shape and gradient rules of several op families share."""
