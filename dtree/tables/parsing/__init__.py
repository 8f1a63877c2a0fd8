"""Parse a file into a grid of text cells, and locate the table in that grid."""
