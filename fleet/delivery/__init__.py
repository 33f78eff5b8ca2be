"""Getting states to runners and their confirmations back, inside the web process."""
