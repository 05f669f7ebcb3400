"""Two sides of robots on the soccer field, with messages and a referee."""
