"""What the interfaces call: the session, its worker, completion, help and validation."""
