"""Learn what is normal for a feed, from a table's earlier versions or its siblings, and say how a delivery differs."""

VERSION = 5  # of the automatic rules
