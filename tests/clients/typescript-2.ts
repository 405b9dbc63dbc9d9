import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { drive } from "./driver.ts";

await drive(async ({ url, token, command = "", args, env, legacy, can_ask }, ask, browser) => {
  const client = new Client(
    { name: "facade-tests", version: "1" },
    { capabilities: can_ask ? { elicitation: {} } : {}, versionNegotiation: legacy ? undefined : { mode: "auto" } },
  );
  if (can_ask) {
    client.setRequestHandler("elicitation/create", ({ params }) =>
      ask(params.message, "requestedSchema" in params ? params.requestedSchema : undefined),
    );
  }
  if (url) {
    const requestInit = token ? { headers: { authorization: `Bearer ${token}` } } : undefined;
    const open = () => new StreamableHTTPClientTransport(new URL(url), { requestInit, authProvider: browser?.provider });
    const transport = open();
    await client.connect(transport).catch(async (error: unknown) => {
      if (!browser?.returned) throw error;
      await transport.finishAuth(browser.returned);
      await client.connect(open());
    });
  } else {
    await client.connect(new StdioClientTransport({ command, args, env }));
  }
  return {
    version: client.getNegotiatedProtocolVersion(),
    list: () => client.listTools(),
    call: (name, args) => client.callTool({ name, arguments: args }),
    close: () => client.close(),
  };
});
