"""What the console and its runners say to each other."""
