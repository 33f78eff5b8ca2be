"""How long each kind of data is kept, what is kept longer, and its expiry."""
