"""Find how people move through a town or a web site without tracking anyone."""
