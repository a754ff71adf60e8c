"""Maude models: loading, terms, propositions and rewriting."""
