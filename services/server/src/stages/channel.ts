// Questions to the stages. Unlike a pool's tasks they overlap, and serve's other processes can ask too.
import { timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { deserialize, serialize } from "node:v8";
import { MessageChannel, type MessagePort, type Worker } from "node:worker_threads";
import { messageOf } from "@tfwalk/host";

// biome-ignore lint/suspicious/noExplicitAny: a function of any parameters
type Answers = Record<string, (...parameters: any[]) => unknown>;
export type Ask<All extends Answers, Absent = never> = <Name extends keyof All & string>(
  name: Name,
  parameters: Parameters<All[Name]>,
  giveUp: AbortSignal,
) => Promise<Awaited<ReturnType<All[Name]>> | Absent>;

/** Both are random, and of one serve. Any user of the machine can list sockets, so the name alone opens nothing. */
export interface SocketKey {
  name: string;
  secret: string;
}

const CALLER_MS = 30_000;

async function replyTo(answers: Answers, name: string, parameters: unknown[]) {
  try {
    return { answer: await answers[name]?.(...parameters) };
  } catch (error) {
    return { fault: messageOf(error) };
  }
}

/** Its type is that of the function that was asked, which no message keeps. */
function answerIn({ answer, fault }: { answer: never; fault?: string }) {
  if (fault !== undefined) throw new Error(fault);
  return answer;
}

export function answerOnPort(port: MessagePort | Worker, answers: Answers): void {
  port.on("message", async ({ name, parameters, reply }) => {
    reply.postMessage(await replyTo(answers, name, parameters));
  });
}

export const askingOnPort =
  <All extends Answers>(port: MessagePort | Worker): Ask<All> =>
  async (name, parameters, signal) => {
    const { port1, port2: reply } = new MessageChannel();
    port.postMessage({ name, parameters, reply }, [reply]);
    const [answered] = await once(port1, "message", { signal }).finally(() => port1.close());
    return answerIn(answered);
  };

/** On Linux it is no file, so it needs no disk that can be written. */
function addressOf({ name }: SocketKey): string {
  if (process.platform === "linux") return `\0tfwalk-${name}`;
  return path.join(process.platform === "win32" ? "\\\\.\\pipe" : tmpdir(), `tfwalk-${name}`);
}

/** Gives the way to stop. A question is the secret and then JSON, and is small enough to come in one piece. */
export async function answerOnSocket(key: SocketKey, answers: Answers): Promise<() => void> {
  const secret = Buffer.from(key.secret);
  const server = createServer((socket) => {
    socket.setTimeout(CALLER_MS, () => socket.destroy()).on("error", () => {});
    socket.once("data", async (question: Buffer) => {
      const given = question.subarray(0, secret.length);
      if (given.length < secret.length || !timingSafeEqual(given, secret)) return void socket.destroy();
      const [name, parameters] = JSON.parse(question.toString("utf8", secret.length));
      socket.end(serialize(await replyTo(answers, name, parameters)));
    });
  });
  // A thread that failed has left its file.
  if (path.isAbsolute(addressOf(key)) && process.platform !== "win32") rmSync(addressOf(key), { force: true });
  await once(server.listen(addressOf(key)), "listening");
  return () => void server.close();
}

/** Gives nothing while nobody listens. */
export const askingOnSocket =
  <All extends Answers>(key: SocketKey): Ask<All, undefined> =>
  async (name, parameters, signal) => {
    const socket = connect({ path: addressOf(key), signal });
    try {
      socket.write(key.secret + JSON.stringify([name, parameters]));
      return answerIn(deserialize(await buffer(socket)));
    } catch (error) {
      if (/^(ECONNREFUSED|ENOENT|ECONNRESET|EPIPE)$/.test(String((error as NodeJS.ErrnoException).code)))
        return undefined;
      throw error;
    } finally {
      socket.destroy();
    }
  };
