"""The HTTP server: SPARQL, the JSON API, MCP and the web page. Every route goes through `Memory`."""
