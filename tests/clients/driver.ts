// Lets a test steer an official TypeScript client: one JSON order a line on stdin, one JSON answer on stdout.
// tests/src/clients.rs is the other side.

import { createInterface } from "node:readline";
import { type Browser, signIn } from "./browser.ts";

export interface Target {
  url?: string;
  token?: string;
  /** Sign in as this person when the server asks. */
  login?: string;
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  legacy: boolean;
  can_ask: boolean;
}

export type Action = "accept" | "decline";
export type Ask = (message: string, schema: unknown) => { action: Action; content?: Record<string, boolean> };

export interface Connection {
  version: string | undefined;
  list(): Promise<unknown>;
  call(name: string, args: Record<string, unknown>): Promise<unknown>;
  close(): Promise<void>;
}

export type Connect = (target: Target, ask: Ask, browser: Browser | undefined) => Promise<Connection>;

type Order =
  | ({ do: "connect" } & Target)
  | { do: "list" }
  | { do: "call"; name: string; arguments: Record<string, unknown>; answer: Action }
  | { do: "close" };

export async function drive(connect: Connect): Promise<void> {
  let connection: Connection | undefined;
  let answer: Action = "decline";
  const questions: string[] = [];

  const ask: Ask = (message, schema) => {
    questions.push(message);
    const boxes = Object.keys((schema as { properties?: object } | undefined)?.properties ?? {});
    const content = Object.fromEntries(boxes.map((name) => [name, true]));
    return answer === "accept" ? { action: answer, content } : { action: answer };
  };

  async function obey(order: Order): Promise<unknown> {
    if (order.do === "connect") {
      connection = await connect(order, ask, order.login ? signIn(order.login) : undefined);
      return connection.version;
    }
    if (!connection) throw new Error("not connected");
    if (order.do === "list") return connection.list();
    if (order.do === "close") return connection.close();
    answer = order.answer;
    return connection.call(order.name, order.arguments);
  }

  for await (const line of createInterface({ input: process.stdin })) {
    const outcome = await obey(JSON.parse(line)).then(
      (value) => ({ value }),
      (error: unknown) => ({ thrown: String(error) }),
    );
    console.log(JSON.stringify({ ...outcome, questions: questions.splice(0) }));
  }
  await connection?.close();
}
