"""Where events are kept. Only this package knows which engine holds them."""
