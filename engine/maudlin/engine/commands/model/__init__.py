"""The commands that choose the model and name its properties."""
