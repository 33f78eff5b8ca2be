"""Each runner's run of numbered events: what is missing from it, and how its clock stands."""
