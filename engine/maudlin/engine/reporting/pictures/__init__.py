"""Graphs, traces and automata as listings, drawings and web pages, and plots of numbers."""
