// A real authorization server on loopback. It prints its URL, and ends with its stdin.
// Usage: issuer.ts CLAIMS_AS_JSON SCOPE...

import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";

const [claims, ...scopes] = process.argv.slice(2);
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });

// The provider's notices would pass for the URL.
console.info = console.warn = () => {};
const provider = new Provider(issuer, {
  jwks: { keys: [key] },
  scopes: ["openid", "offline_access", ...scopes],
  extraTokenClaims: () => JSON.parse(claims),
  features: {
    registration: { enabled: true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo: (_context, resource) => ({
        audience: resource,
        scope: scopes.join(" "),
        accessTokenFormat: "jwt",
      }),
    },
  },
});
server.on("request", provider.callback());
console.log(issuer);
process.stdin.resume().on("end", () => process.exit());
