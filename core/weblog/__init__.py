"""From a web server's requests to sessions."""
