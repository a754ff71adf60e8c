"""The native functions of compiled runs (see `base.native.language`)."""
