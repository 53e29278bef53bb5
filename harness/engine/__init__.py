"""Planning the missing fits and running them."""
