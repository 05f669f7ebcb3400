"""The search on return: mutating machines, tuning their numbers and racing them."""
