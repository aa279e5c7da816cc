"""MCP servers. They are surfaces: they parse, call and format, and are imported only to serve."""
