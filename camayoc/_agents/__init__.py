"""What a coding agent meets: tools, MCP, hooks, and a project's set-up for them."""
