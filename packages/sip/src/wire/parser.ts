import { type Address, type Host, type Parameters, parseAddress, parseField, parseHost } from './fields.ts';
import { type Content, type Header, header, headerItems, type SipRequest, type SipResponse } from './message.ts';

/** This limit applies to the headers, and separately to the body. */
export const MAX_PART_BYTES = 16 * 1024;
export const MAX_HEADERS = 128;

const BLANK_LINE = '\r\n\r\n';
const COMPACT_NAMES = new Map(
  Object.entries({
    b: 'Referred-By',
    c: 'Content-Type',
    f: 'From',
    i: 'Call-ID',
    k: 'Supported',
    l: 'Content-Length',
    m: 'Contact',
    o: 'Event',
    r: 'Refer-To',
    s: 'Subject',
    t: 'To',
    v: 'Via',
    x: 'Session-Expires',
  }),
);

export interface Via extends Host {
  readonly parameters: Parameters;
}

/** The headers that every message must have, read once. */
export interface Envelope {
  readonly callId: string;
  readonly from: Address;
  readonly to: Address;
  readonly sequence: number;
  /** The method that CSeq names. */
  readonly sequenceMethod: string;
  /** The topmost Via. */
  readonly via: Via;
}

export type ReceivedRequest = SipRequest & Envelope;
export type ReceivedResponse = SipResponse & Envelope;
export type Received = ReceivedRequest | ReceivedResponse;

export class MalformedSip extends Error {
  override readonly name = 'MalformedSip';
  readonly status: 400 | 513;
  /** The request is present if enough of it was read to send a refusal. */
  readonly request: ReceivedRequest | undefined;

  constructor(message: string, status: 400 | 513 = 400, head?: Received) {
    super(message);
    this.status = status;
    this.request = head && 'method' in head ? head : undefined;
  }
}

function parseHeader(line: string): Header {
  const colon = line.indexOf(':');
  const name = line.slice(0, colon).trimEnd();
  if (colon < 0 || !/^[\w.!%*+`'~-]+$/.test(name)) throw new MalformedSip('a line is not a header');
  return [COMPACT_NAMES.get(name.toLowerCase()) ?? name, line.slice(colon + 1).trim()];
}

function parseVia(text: string): Via | undefined {
  const { value, parameters } = parseField(text);
  const [, sentBy = ''] = /^SIP\s*\/\s*2\.0\s*\/\s*\w+\s(.*)$/i.exec(value) ?? [];
  const host = parseHost(sentBy.replace(/\s/g, ''));
  return host && { ...host, parameters };
}

function readEnvelope(content: Content): Envelope {
  const [callId, from, to] = ['Call-ID', 'From', 'To'].map((name) => header(content, name));
  const [, sequence, sequenceMethod] = /^(\d{1,10})\s+(\S+)$/.exec(header(content, 'CSeq') ?? '') ?? [];
  const via = parseVia(headerItems(content, 'Via')[0] ?? '');
  if (!callId || !from || !to || !sequenceMethod || !via) {
    throw new MalformedSip('Via, From, To, Call-ID or CSeq is missing or unreadable');
  }
  return { callId, from: parseAddress(from), to: parseAddress(to), sequence: Number(sequence), sequenceMethod, via };
}

function parseHead(text: string): Received {
  const [first = '', ...lines] = text.replace(/\r\n[ \t]+/g, ' ').split('\r\n');
  if ([first, ...lines].some((line) => /[\0\r\n]/.test(line))) throw new MalformedSip('a line is broken');
  const content = { headers: lines.map(parseHeader), body: '' };
  const [, status, reason = ''] = /^SIP\/2\.0 ([1-6]\d\d)(?: (.*))?$/i.exec(first) ?? [];
  if (status) return { status: Number(status), reason, ...content, ...readEnvelope(content) };
  const [, method, uri] = /^([\w.!%*+`'~-]+) (\S+) SIP\/2\.0$/i.exec(first) ?? [];
  if (!method || !uri) throw new MalformedSip('the first line is not SIP');
  return { method, uri, ...content, ...readEnvelope(content) };
}

/** With no Content-Length, the body takes `defaultLength`. */
function bodyLengthOf(head: Received, defaultLength: number): number {
  const stated = header(head, 'Content-Length') ?? String(defaultLength);
  if (!/^\d+$/.test(stated)) throw new MalformedSip('Content-Length is not a number', 400, head);
  if (Number(stated) > MAX_PART_BYTES) throw new MalformedSip(`the body is over ${MAX_PART_BYTES} bytes`, 513, head);
  if (head.headers.length > MAX_HEADERS) throw new MalformedSip(`there are over ${MAX_HEADERS} headers`, 513, head);
  if ('method' in head && head.method !== head.sequenceMethod) {
    throw new MalformedSip('CSeq names another method', 400, head);
  }
  return Number(stated);
}

/** Where the body starts; undefined if the headers have not ended. */
function findBody(bytes: Buffer): number | undefined {
  const end = bytes.subarray(0, MAX_PART_BYTES).indexOf(BLANK_LINE);
  if (end >= 0) return end + BLANK_LINE.length;
  if (bytes.length < MAX_PART_BYTES) return undefined;
  throw new MalformedSip(`the headers are over ${MAX_PART_BYTES} bytes`, 513);
}

/** Throws `MalformedSip`. */
export function parseDatagram(bytes: Buffer): Received {
  const bodyAt = findBody(bytes);
  if (bodyAt === undefined) throw new MalformedSip('the headers do not end');
  const head = parseHead(bytes.toString('utf8', 0, bodyAt - BLANK_LINE.length).trimStart());
  const end = bodyAt + bodyLengthOf(head, bytes.length - bodyAt);
  if (end > bytes.length) throw new MalformedSip('the body is shorter than Content-Length', 400, head);
  return { ...head, body: bytes.toString('utf8', bodyAt, end) };
}

/** Cuts a TCP stream into messages. */
export class StreamParser {
  #bytes: Buffer = Buffer.alloc(0);
  #head: { readonly message: Received; readonly bodyLength: number } | undefined;

  get midMessage(): boolean {
    return this.#head !== undefined || this.#bytes.length > 0;
  }

  /** Yields `ping` for a keep-alive (RFC 5626). After `MalformedSip` the stream cannot be read on. */
  *push(chunk: Buffer): Generator<Received | 'ping'> {
    this.#bytes = this.#bytes.length > 0 ? Buffer.concat([this.#bytes, chunk]) : chunk;
    for (;;) {
      if (!this.#head) {
        if (this.#skipLineBreaks() >= BLANK_LINE.length) yield 'ping';
        const bodyAt = findBody(this.#bytes);
        if (bodyAt === undefined) return;
        const message = parseHead(this.#take(bodyAt).slice(0, -BLANK_LINE.length));
        this.#head = { message, bodyLength: bodyLengthOf(message, 0) };
      }
      const { message, bodyLength } = this.#head;
      if (this.#bytes.length < bodyLength) return;
      this.#head = undefined;
      yield { ...message, body: this.#take(bodyLength) };
    }
  }

  #skipLineBreaks(): number {
    let count = 0;
    while (this.#bytes[count] === 0x0d || this.#bytes[count] === 0x0a) count++;
    this.#bytes = this.#bytes.subarray(count);
    return count;
  }

  #take(length: number): string {
    const text = this.#bytes.toString('utf8', 0, length);
    this.#bytes = this.#bytes.subarray(length);
    return text;
  }
}
