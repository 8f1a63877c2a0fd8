"""Convert strokes and images to skeletons, 8×8 pixel grids and shape features."""
