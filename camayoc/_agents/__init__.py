"""What coding agents meet besides MCP: the hooks, and a project's set-up for them."""
