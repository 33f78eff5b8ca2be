"""The processes behind `sandwatch up`, and the routes that describe the server itself."""
