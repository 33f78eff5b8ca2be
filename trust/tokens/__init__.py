"""Bearer tokens for people, runners and shippers."""
