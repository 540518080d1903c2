"""The layer view: layers grouped into blocks, with repeats folded, as a scene."""
