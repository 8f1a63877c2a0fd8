"""Export a tree as text rules, Graphviz source or a diagram.

captions.py formats a fitted tree's splits, and fitted.py converts the tree to the labelled nodes of nodes.py.
layout.py positions their boxes, which diagram.py renders as SVG and figure.py with matplotlib.
"""
