"""The hash-chained record of every action."""
