"""`sandwatch ship`: follow a growing log and send its lines to a console."""
