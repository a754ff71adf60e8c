"""Evidence for people: traces, pictures and plots."""
