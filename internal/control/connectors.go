package control

// DropConnector stops the MCP server with this name, if the host has it running, once its calls have ended.
const DropConnector Call[string, Nothing] = "drop-connector"
