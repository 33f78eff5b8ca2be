"""A simulated fleet, built on the public client and actions alone."""
