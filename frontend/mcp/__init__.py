"""The MCP server, for coding and SRE agents. Only `server` imports the SDK, which is slow to load."""
