// Signs a token with each accepted algorithm, by a library that shares no code with the server.
// Usage: tokens.ts CLAIMS_AS_JSON. It prints {keys, tokens, confused}.

import { generateKeyPairSync } from "node:crypto";
import { SignJWT } from "jose";

const claims = JSON.parse(process.argv[2]);
const rsa = generateKeyPairSync("rsa", { modulusLength: 2048 });
const signers = [
  { pair: rsa, algorithms: ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"] },
  { pair: generateKeyPairSync("ec", { namedCurve: "P-256" }), algorithms: ["ES256"] },
  { pair: generateKeyPairSync("ec", { namedCurve: "P-384" }), algorithms: ["ES384"] },
  { pair: generateKeyPairSync("ed25519"), algorithms: ["EdDSA", "Ed25519"] },
];

const token = (alg: string, kid: string) => new SignJWT(claims).setProtectedHeader({ alg, kid }).setExpirationTime("10m");
const tokens: Record<string, string> = {};
for (const { pair, algorithms } of signers) {
  for (const alg of algorithms) tokens[alg] = await token(alg, algorithms[0]).sign(pair.privateKey);
}
const keys = signers.map(({ pair, algorithms }) => ({ ...pair.publicKey.export({ format: "jwk" }), kid: algorithms[0] }));
// The public key, which anyone has, used as a shared secret.
const confused = await token("HS256", "RS256").sign(Buffer.from(rsa.publicKey.export({ format: "pem", type: "spki" })));
console.log(JSON.stringify({ keys, tokens, confused }));
