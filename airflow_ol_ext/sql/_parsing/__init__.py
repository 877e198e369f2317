"""SQL text to trees."""
