// Writes an issuer's discovery document and key under a folder, and prints one signed token for each of some callers.
// Usage: node issuer.mjs FOLDER ISSUER AUDIENCE CALLERS

import { generateKeyPairSync, sign } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';

const [folder, issuer, audience, callers] = process.argv.slice(2);
const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const key = { ...publicKey.export({ format: 'jwk' }), kid: 'bench', alg: 'RS256', use: 'sig' };
mkdirSync(`${folder}/.well-known`, { recursive: true });
writeFileSync(`${folder}/keys`, JSON.stringify({ keys: [key] }));
writeFileSync(`${folder}/.well-known/openid-configuration`, JSON.stringify({ issuer, jwks_uri: `${issuer}/keys` }));

/** @param {object} part */
const encode = part => Buffer.from(JSON.stringify(part)).toString('base64url');
const now = Math.floor(Date.now() / 1000);
for (let caller = 1; caller <= Number(callers); caller++) {
  const claims = { iss: issuer, aud: audience, sub: `u-${caller}`, scope: 'orders.read', iat: now, exp: now + 86400 };
  const signed = `${encode({ alg: 'RS256', typ: 'at+jwt', kid: key.kid })}.${encode(claims)}`;
  console.log(`${signed}.${sign('sha256', Buffer.from(signed), privateKey).toString('base64url')}`);
}
