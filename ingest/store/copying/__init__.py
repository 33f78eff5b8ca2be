"""An event store as plain tables, for backups and for moves from one engine to another."""
