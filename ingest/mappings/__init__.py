"""The field mappings that operators have saved. Each is a source of its own name."""
