import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { drive } from "./driver.ts";

await drive(async ({ url, token, command = "", args, env, can_ask }, ask, browser) => {
  const client = new Client({ name: "facade-tests", version: "1" }, { capabilities: can_ask ? { elicitation: {} } : {} });
  if (can_ask) {
    client.setRequestHandler(ElicitRequestSchema, ({ params }) =>
      ask(params.message, "requestedSchema" in params ? params.requestedSchema : undefined),
    );
  }
  let version: string | undefined;
  if (url) {
    const requestInit = token ? { headers: { authorization: `Bearer ${token}` } } : undefined;
    const open = () => new StreamableHTTPClientTransport(new URL(url), { requestInit, authProvider: browser?.provider });
    let transport = open();
    await client.connect(transport).catch(async (error: unknown) => {
      if (!(error instanceof UnauthorizedError) || !browser?.returned) throw error;
      await transport.finishAuth(browser.returned.get("code") ?? "");
      await client.connect((transport = open()));
    });
    version = transport.protocolVersion;
  } else {
    const transport: Transport = new StdioClientTransport({ command, args, env });
    transport.setProtocolVersion = (agreed) => (version = agreed);
    await client.connect(transport);
  }
  return {
    version,
    list: () => client.listTools(),
    call: (name, args) => client.callTool({ name, arguments: args }),
    close: () => client.close(),
  };
});
