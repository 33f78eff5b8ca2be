"""All that runs outside the server. Nothing here imports Django."""
