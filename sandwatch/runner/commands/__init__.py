"""`sandwatch runner`, `exec` and `probe`."""
