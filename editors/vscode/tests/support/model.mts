// A loopback server that answers as OpenAI does, with the given replies in turn.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

interface Model {
  url: string;
  /** The authorization of each request since the replies were set. */
  keys: string[];
  replyWith(...replies: object[]): void;
}

export async function serveModel(): Promise<Model> {
  const keys: string[] = [];
  let replies: object[] = [];
  const server = createServer((request, response) => {
    request.resume().on("end", () => {
      if (!request.url?.endsWith("/chat/completions")) return void response.writeHead(404).end("{}");
      keys.push(request.headers.authorization ?? "");
      const choices = [{ message: { content: JSON.stringify(replies.shift()) }, finish_reason: "stop" }];
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ choices }));
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const replyWith = (...next: object[]) => {
    replies = next;
    keys.length = 0;
  };
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, keys, replyWith };
}
