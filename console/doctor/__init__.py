"""`sandwatch doctor`: it looks at an install, changes nothing, and names each remedy."""
