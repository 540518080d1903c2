"""Serialization: between graphs and the bytes of GraphDefs, NodeDefs and FunctionDefs."""
