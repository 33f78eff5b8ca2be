"""Putting versions in force: replay, approval, promotion and rollback."""
