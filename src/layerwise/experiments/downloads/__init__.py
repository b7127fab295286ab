"""The data, models and files that every experiment starts from."""
