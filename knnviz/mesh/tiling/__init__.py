"""Exact evaluation of a k-NN model on a mesh, a tile at a time. docs/tiling.md has the terms and the proof.

Reading order: planar_points, tiles, cell_distances, bounds, candidates, vote_bounds, subdivision, grid_index.
"""
