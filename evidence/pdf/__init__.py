"""PDF documents in which any text stays text, in any script. Start from `document.Document`."""
