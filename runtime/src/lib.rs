//! Runs the tools that Facade generates, and serves them over MCP.
