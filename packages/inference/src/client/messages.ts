import { z } from 'zod';
import { MODEL_NAMES, modelsOf } from '../models/catalogue.ts';

/** The WebSocket subprotocol. Change it when a message changes its meaning. */
export const PROTOCOL = 'trunkline-inference-1';
export const MAX_MESSAGE_BYTES = 4 * 2 ** 20;
export const MAX_AUDIO_MS = 30_000;
export const MAX_EXPECTED = { phrases: 200, characters: 100 };
export const MAX_TEXT_LENGTH = 1000;
const MAX_CHAT_LENGTH = 200_000;

const format = z.object({
  encoding: z.enum(['mulaw', 'alaw', 'pcm16']),
  sampleRate: z.literal([8000, 16000, 22050, 24000, 44100, 48000]),
});
const text = z.string().max(MAX_TEXT_LENGTH);
const chatMessage = z.object({ role: z.enum(['system', 'user', 'assistant']), content: z.string() });

const knowledgeSources = z.object({
  /** Passages name their files relative to this folder. */
  folder: z.string(),
  /** The absolute paths of files and folders. */
  paths: z.array(z.string()).min(1),
  languages: z.array(z.string()).min(1),
  model: z.enum(modelsOf('embedding')),
});

export const requestSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('load'), model: z.enum(MODEL_NAMES) }),
  z.object({ type: z.literal('capacity'), models: z.array(z.enum(MODEL_NAMES)), fixedLines: z.boolean().optional() }),
  z.object({
    type: z.literal('transcribe'),
    model: z.enum(modelsOf('stt')),
    format,
    language: z.string().max(3).default('en'),
    /** With these, Whisper chooses the language, and the result names it. */
    otherLanguages: z.array(z.string().max(3)).max(100).default([]),
    /** Phrases that the speaker is likely to say. Only Moonshine uses them. */
    expected: z.array(z.string().max(MAX_EXPECTED.characters)).max(MAX_EXPECTED.phrases).default([]),
    onlyIfIdle: z.boolean().default(false),
  }),
  z.object({ type: z.literal('turn'), model: z.enum(modelsOf('turn')), format }),
  z.object({ type: z.literal('embed'), model: z.enum(modelsOf('embedding')), texts: z.array(text).max(4096) }),
  z.object({ type: z.literal('index'), sources: knowledgeSources }),
  z.object({
    type: z.literal('search'),
    id: z.string().regex(/^[\da-f]{64}$/),
    /** These are indexed again if the index is neither in memory nor on the disk. */
    sources: knowledgeSources,
    query: z.object({ question: text, previous: text.optional(), want: z.enum(['passages', 'answer']) }),
  }),
  z.object({
    type: z.literal('chat'),
    model: z.enum(modelsOf('llm')),
    messages: z
      .array(chatMessage)
      .refine((all) => JSON.stringify(all).length <= MAX_CHAT_LENGTH, `Expected at most ${MAX_CHAT_LENGTH} characters`),
    maxTokens: z.int().min(1).max(512),
  }),
  z.object({
    type: z.literal('speak'),
    model: z.enum(modelsOf('tts')),
    text,
    format,
    /** A primary subtag, for a model with several voices. */
    language: z.string().max(3).optional(),
    speed: z.number().min(0.5).max(2),
    /** How long the caller still has other audio to listen to. */
    neededInMs: z.number().min(0),
  }),
]);

export type Request = z.output<typeof requestSchema>;
export type RequestOf<Type extends Request['type']> = Extract<Request, { type: Type }>;
export type ChatMessage = z.output<typeof chatMessage>;

export type KnowledgeSources = z.output<typeof knowledgeSources>;

export interface IndexSummary {
  /** Names the index by its contents. */
  readonly id: string;
  readonly files: readonly string[];
  readonly passages: number;
}

export interface TranscribedSpeech {
  readonly text: string;
  readonly language: string;
}

export interface ChatUsage {
  readonly inputTokens: number;
  /** The input tokens that were cached from an earlier request. */
  readonly cachedTokens: number;
  readonly outputTokens: number;
}

/** An envelope without a request cancels the request that has this id. */
export const envelopeSchema = z.object({ id: z.int(), request: z.unknown().optional() });

/** A request gets any number of parts, which carry audio, UTF-8 text or vectors, and then one final message. */
export type InferenceReply =
  | { readonly type: 'part' }
  | { readonly type: 'done'; readonly result: unknown }
  | { readonly type: 'error'; readonly message: string; readonly fatal: boolean };

const LENGTH_BYTES = 4;

/** A message is the length of its JSON header, the header, then a binary payload. */
export function packMessage(header: object, payload: Uint8Array = Buffer.alloc(0)): Buffer {
  const json = Buffer.from(JSON.stringify(header));
  const message = Buffer.concat([Buffer.alloc(LENGTH_BYTES), json, payload]);
  message.writeUInt32LE(json.length);
  return message;
}

export function unpackMessage(message: Buffer): { header: unknown; payload: Buffer } {
  const headerEnd = LENGTH_BYTES + message.readUInt32LE();
  return {
    header: JSON.parse(message.toString('utf8', LENGTH_BYTES, headerEnd)),
    payload: message.subarray(headerEnd),
  };
}
