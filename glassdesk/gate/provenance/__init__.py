"""Says where in a conversation each argument came from, by looking for it. The model is not asked."""
