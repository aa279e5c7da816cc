"""What a person meets: the command line, the web server and the service."""
