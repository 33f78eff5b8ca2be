"""What people see: pages, and the settings, URLs, ASGI app and commands that serve them."""
