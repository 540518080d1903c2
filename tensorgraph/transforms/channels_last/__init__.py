"""Converting a network from NCHW to NHWC."""
