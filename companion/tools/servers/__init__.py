"""Tools that the user adds, as MCP servers."""
