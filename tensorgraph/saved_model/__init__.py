"""Whole models in files: SavedModels, MetaGraphs and checkpoints."""
