"""A graph as a scene of boxes and edges, and the scene as SVG, DOT or yEd's GraphML."""
