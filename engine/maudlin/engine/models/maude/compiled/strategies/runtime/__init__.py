"""The semantics of strategies, as native functions: `records`, `matching`, `stepping`, `states`."""
