// What an application gives an MCP client so that it can sign in: storage, and a person at a browser.
// It is told nothing of the server or the issuer.

const REDIRECT = "http://127.0.0.1/callback";

export interface Browser {
  /** The authorization response that the person came back with. */
  returned: URLSearchParams | undefined;
  provider: ReturnType<typeof storage> & { redirectToAuthorization(url: URL): Promise<void> };
}

function storage() {
  // The two major versions of the client type these values differently; here they are only kept.
  const kept: Record<string, never> = {};
  const keep = (name: string) => (value: unknown) => void Object.assign(kept, { [name]: value });
  return {
    redirectUrl: REDIRECT,
    clientMetadata: { client_name: "facade-tests", redirect_uris: [REDIRECT], token_endpoint_auth_method: "none" },
    clientInformation: () => kept.client,
    saveClientInformation: keep("client"),
    tokens: () => kept.tokens,
    saveTokens: keep("tokens"),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep("verifier"),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep("discovery"),
  };
}

export function signIn(login: string): Browser {
  const browser: Browser = {
    returned: undefined,
    provider: {
      ...storage(),
      async redirectToAuthorization(url) {
        browser.returned = (await visit(url, login)).searchParams;
      },
    },
  };
  return browser;
}

/** Follows the issuer's redirects and submits its forms, until it sends the person back. */
async function visit(start: URL, login: string): Promise<URL> {
  const cookies = new Map<string, string>();
  let url = start;
  let form: URLSearchParams | undefined;
  for (let step = 0; step < 12; step++) {
    if (url.href.startsWith(REDIRECT)) return url;
    const headers = { cookie: [...cookies.values()].join("; ") };
    const reply = await fetch(url, { method: form ? "POST" : "GET", body: form, headers, redirect: "manual" });
    for (const cookie of reply.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const page = await reply.text();
    const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
    const next = reply.headers.get("location") ?? /<form[^>]* action="([^"]+)"/.exec(page)?.[1];
    if (!next) throw new Error(`${url} answered ${reply.status}: ${page}`);
    form = prompt ? new URLSearchParams({ prompt, login, password: "any" }) : undefined;
    url = new URL(next, url);
  }
  throw new Error("the issuer never sent the person back");
}
