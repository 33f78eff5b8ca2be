"""From bytes to records, a piece at a time, whichever emitter wrote them."""
