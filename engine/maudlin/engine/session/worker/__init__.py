"""The process in which Maude, Spot and Storm run, and the handle that controls it."""
