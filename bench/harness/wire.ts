import { connect, type Socket } from "node:net";
import { PATH } from "./workload.js";

export interface Received {
  /** 0 if the connection ended before the head. */
  readonly status: number;
  /** All of the body, or with `keepsEnds` at least its first and last 4 KB. */
  readonly pieces: readonly Buffer[];
  readonly length: number;
  readonly isWhole: boolean;
}

export function postBytes(path: string, body: object, more: object = {}): Buffer {
  const json = JSON.stringify(body);
  const usual = { host: "127.0.0.1", authorization: "Bearer test", "content-type": "application/json" };
  const headers = Object.entries({ ...usual, ...more, "content-length": Buffer.byteLength(json) });
  return Buffer.from(
    `POST ${path} HTTP/1.1\r\n${headers.map((header) => `${header.join(": ")}\r\n`).join("")}\r\n${json}`,
  );
}

/** A request to Chat. */
export const requestBytes = (prefix: string, body: object, headers?: object): Buffer =>
  postBytes(prefix + PATH, body, headers);

export const textOf = ({ pieces }: Received): string => Buffer.concat(pieces).toString();

const NOTHING = Buffer.alloc(0);
const END_BYTES = 4096;
/** Every connection reads into this, so that a long answer costs the client no allocation. */
const READ_BUFFER = Buffer.allocUnsafe(1024 * 1024);

/** One kept-alive connection. node:http's client costs more than the servers do, and would be what was measured. */
export class Wire {
  /** Called with each piece of a body as it comes. */
  onPiece: ((piece: Buffer) => void) | undefined;
  keepsEnds = false;
  private held: Buffer = NOTHING;
  private status = 0;
  private isChunked = false;
  private left = 0;
  private pieces: Buffer[] = [];
  private length = 0;
  private resolve: ((received: Received) => void) | undefined;

  /** `socket` is given for a connection that is open already, such as the inside of a tunnel. */
  constructor(
    private readonly port: number,
    private socket?: Socket,
  ) {
    if (socket) this.watch(socket.on("data", (bytes) => this.take(bytes)));
  }

  open(): Socket {
    const callback = (size: number): boolean => {
      this.take(READ_BUFFER.subarray(0, size));
      return true;
    };
    const onread = { buffer: READ_BUFFER, callback };
    this.socket ??= this.watch(connect({ port: this.port, host: "127.0.0.1", noDelay: true, onread }));
    return this.socket;
  }

  send(request: Buffer): Promise<Received> {
    this.open().write(request);
    return new Promise((resolve) => {
      this.resolve = resolve;
    });
  }

  close(): void {
    this.socket?.destroy();
  }

  private watch(socket: Socket): Socket {
    return socket
      .on("error", () => {})
      .on("close", () => {
        this.socket = undefined;
        this.finish(false);
      });
  }

  private take(more: Buffer): void {
    const bytes = this.held.length ? Buffer.concat([this.held, more]) : more;
    let at = 0;
    this.held = NOTHING;
    while (at < bytes.length) {
      if (this.left > 0) {
        const piece = bytes.subarray(at, at + this.left);
        this.keep(piece);
        this.onPiece?.(piece);
        this.length += piece.length;
        this.left -= piece.length;
        at += piece.length;
        if (this.left === 0 && !this.isChunked) this.finish(true);
        continue;
      }
      const next = this.status ? this.readChunkSize(bytes, at) : this.readHead(bytes, at);
      if (next === -1) break;
      at = next;
    }
    if (at < bytes.length) this.held = Buffer.from(bytes.subarray(at));
  }

  private keep(piece: Buffer): void {
    const isLong = this.keepsEnds && piece.length > 2 * END_BYTES;
    const parts = isLong ? [piece.subarray(0, END_BYTES), piece.subarray(-END_BYTES)] : [piece];
    for (const part of parts) this.pieces.push(Buffer.from(part));
  }

  private readHead(bytes: Buffer, at: number): number {
    const end = bytes.indexOf("\r\n\r\n", at, "latin1");
    if (end === -1) return -1;
    const head = bytes.toString("latin1", at, end);
    const length = /content-length: (\d+)/i.exec(head)?.[1];
    this.status = Number(head.slice(9, 12));
    this.isChunked = length === undefined;
    this.left = Number(length ?? 0);
    if (length === "0") this.finish(true);
    // The line end before the first chunk's size is left, as it is before every other.
    return length === undefined ? end + 2 : end + 4;
  }

  private readChunkSize(bytes: Buffer, at: number): number {
    const end = bytes.indexOf(0x0a, at + 2);
    if (end === -1) return -1;
    const size = Number.parseInt(bytes.toString("latin1", at + 2, end), 16);
    if (size === 0 && bytes.length < end + 3) return -1;
    this.left = size;
    if (size === 0) this.finish(true);
    return size === 0 ? end + 3 : end + 1;
  }

  private finish(isWhole: boolean): void {
    const { status, pieces, length, resolve } = this;
    this.status = 0;
    this.left = 0;
    this.length = 0;
    this.pieces = [];
    this.held = NOTHING;
    this.resolve = undefined;
    resolve?.({ status, pieces, length, isWhole });
  }
}

/** One request on a connection of its own. */
export async function sendOnce(port: number, request: Buffer): Promise<Received> {
  const wire = new Wire(port);
  return wire.send(request).finally(() => wire.close());
}
