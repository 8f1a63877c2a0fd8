"""The compiled split search and the loop that grows a tree. Start reading at axis_tree.py."""
