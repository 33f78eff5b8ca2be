"""Who sends what, how to connect an emitter, field mappings and uploads."""
