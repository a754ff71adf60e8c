"""The methods that give transitions their weights."""
