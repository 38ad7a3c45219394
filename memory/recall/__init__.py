"""Built-in recall: keywords and local embeddings over memory."""
