"""Group the ink of a drawing or an image into lines of skeletons and signs. Start at pipeline.py."""
