"""One module for each detector, which it names `DETECTOR`."""
