// The page's side of the protocol.
import type { Methods, Reply, Request } from "./protocol";

/** The worker died, overran or was told to stop, and all that it held is gone. */
export class WorkerLost extends Error {}

interface Pending {
  resolve: (result: never) => void;
  reject: (error: Error) => void;
}

/** A worker that is started when it is needed, and replaced if it dies or overruns. */
export class Client<Api extends Methods> {
  /** Rises whenever the worker is lost. */
  generation = 0;
  #worker: Worker | undefined;
  #pending = new Map<number, Pending>();
  #lastId = 0;
  #watchdog: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly start: () => Worker,
    private readonly seconds: number,
  ) {}

  call<Name extends keyof Api & string>(
    method: Name,
    ...parameters: Parameters<Api[Name]>
  ): Promise<Awaited<ReturnType<Api[Name]>>> {
    const request: Request = { id: ++this.#lastId, method, parameters };
    this.#worker ??= this.#connect();
    this.#worker.postMessage(request);
    return new Promise((resolve, reject) => {
      this.#pending.set(request.id, { resolve, reject });
      if (this.#pending.size === 1) this.#watch();
    });
  }

  stop(why: string): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.generation++;
    for (const { reject } of this.#pending.values()) reject(new WorkerLost(why));
    this.#pending.clear();
    this.#watch();
  }

  #connect(): Worker {
    const worker = this.start();
    worker.onmessage = ({ data }: MessageEvent<Reply>) => this.#receive(data);
    worker.onerror = ({ message }) =>
      this.stop(message ? crashed(message) : "The compiler could not be loaded.");
    return worker;
  }

  #receive(reply: Reply): void {
    if ("crash" in reply) {
      this.stop(crashed(reply.crash));
      return;
    }
    const pending = this.#pending.get(reply.id);
    this.#pending.delete(reply.id);
    this.#watch();
    if ("error" in reply) pending?.reject(new Error(reply.error));
    else pending?.resolve(reply.result as never);
  }

  #watch(): void {
    clearTimeout(this.#watchdog);
    if (this.#pending.size === 0) return;
    const overran = `This took more than ${this.seconds} seconds and was stopped.`;
    this.#watchdog = setTimeout(() => this.stop(overran), this.seconds * 1000);
  }
}

function crashed(cause: string): string {
  return `The compiler crashed on this input, which is a bug in silscope (${cause}).`;
}

/** What went wrong, as a sentence. */
export function messageOf(thrown: unknown): string {
  const text = thrown instanceof Error ? thrown.message : String(thrown);
  return text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
}
