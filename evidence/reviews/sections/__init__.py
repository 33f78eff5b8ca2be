"""Each module measures a section or two. `measuring.py` puts them in order."""
