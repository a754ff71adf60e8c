"""The `.lark` files, which define all syntax and keywords, and the tables compiled from them."""
