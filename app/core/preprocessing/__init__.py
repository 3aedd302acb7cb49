"""From typed columns to rows of finite numbers, and back."""
