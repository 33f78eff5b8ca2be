"""Each emitter's own format, read as events. Nothing here writes or imports Django."""
