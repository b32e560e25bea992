import type { Tokenizer } from '@huggingface/tokenizers';
import { type InferenceSession, Tensor } from 'onnxruntime-node';
import type { ChatMessage, ChatUsage } from '../client/messages.ts';
import type { ModelSource } from '../engine/model-source.ts';
import { argMax, floats, int64Tensor } from '../onnx/session.ts';
import { draftTokens, OpeningDrafts } from './draft.ts';
import type { CacheShape, KvCache } from './kv-cache.ts';
import { buildLlama, CONTEXT_TOKENS, headSize, type LlamaConfig } from './llama-graph.ts';
import { PrefixCache } from './prefix-cache.ts';
import { chatPrompt, MESSAGE_END } from './prompt.ts';

/** A prompt is read this many tokens at a time, so that other work never waits long for the thread. */
const TOKENS_PER_STEP = 24;
const POOL_BYTES = 384 * 2 ** 20;
/** The penalty makes the reply's earlier tokens less likely to recur, because small models fall into loops. */
const REPETITION_PENALTY = 1.15;
/** Ids below this are control tokens. */
const FIRST_TEXT_TOKEN = 17;
const UNFINISHED_CHARACTER = '\uFFFD';

/** SmolLM2, decoded greedily. */
export class ChatModel {
  readonly #session: InferenceSession;
  readonly #tokenizer: Tokenizer;
  readonly #shape: CacheShape;
  readonly #prefixCache: PrefixCache;
  readonly #openings = new OpeningDrafts();

  private constructor(session: InferenceSession, tokenizer: Tokenizer, config: LlamaConfig) {
    this.#session = session;
    this.#tokenizer = tokenizer;
    this.#shape = {
      slots: 2 * config.num_hidden_layers,
      heads: config.num_key_value_heads,
      headSize: headSize(config),
    };
    this.#prefixCache = new PrefixCache(this.#shape, POOL_BYTES);
  }

  static async load(source: ModelSource): Promise<ChatModel> {
    const config = await source.json<LlamaConfig>('config.json');
    const session = await source.builtSession((read) => buildLlama(config, read));
    return new ChatModel(session, await source.tokenizer({ added_tokens: [] }), config);
  }

  /** Yields the reply's text a token at a time, or nothing while it reads the prompt. */
  async *reply(messages: readonly ChatMessage[], maxTokens: number): AsyncGenerator<string | undefined, ChatUsage> {
    const prompt = chatPrompt(messages, (text) => this.#tokenizer.encode(text).ids, CONTEXT_TOKENS - maxTokens);
    const cache = this.#prefixCache.open(prompt);
    const cachedTokens = cache.tokens.length;
    try {
      while (prompt.length - cache.tokens.length > TOKENS_PER_STEP) {
        await this.#read(cache, prompt.slice(cache.tokens.length, cache.tokens.length + TOKENS_PER_STEP));
        yield;
      }
      let outputTokens = 0;
      let unsent: number[] = [];
      for await (const token of this.#decode(cache, prompt, maxTokens)) {
        outputTokens++;
        unsent.push(token);
        const text = this.#tokenizer.decode(unsent, { clean_up_tokenization_spaces: false });
        const whole = !text.endsWith(UNFINISHED_CHARACTER);
        if (whole) unsent = [];
        yield whole ? text : undefined;
      }
      return { inputTokens: prompt.length, cachedTokens, outputTokens };
    } finally {
      this.#openings.add(cache.tokens.slice(prompt.length));
      this.#prefixCache.keep(cache, prompt.length);
    }
  }

  /** Speculative decoding: a run costs little more for several tokens, so each run also checks a draft. */
  async *#decode(cache: KvCache, prompt: readonly number[], maxTokens: number): AsyncGenerator<number> {
    const reply: number[] = [];
    let unread = prompt.slice(cache.tokens.length);
    while (reply.length < maxTokens) {
      const draft = this.#draft(prompt, reply).slice(0, maxTokens - reply.length - 1);
      const logits = await this.#read(cache, [...unread, ...draft], draft.length + 1);
      const size = logits.length / (draft.length + 1);
      for (let accepted = 0; ; accepted++) {
        const token = choose(logits.subarray(accepted * size, (accepted + 1) * size), reply);
        if (token === MESSAGE_END) return;
        reply.push(token);
        yield token;
        if (token === draft[accepted]) continue;
        cache.forgetLast(draft.length - accepted);
        unread = [token];
        break;
      }
    }
  }

  #draft(prompt: readonly number[], reply: readonly number[]): number[] {
    return reply.length === 0 ? [] : (this.#openings.draftTokens(reply) ?? draftTokens([...prompt, ...reply]));
  }

  /** Adds `tokens` to the cache, and returns the logits of what follows each of the last `scored` of them. */
  async #read(cache: KvCache, tokens: readonly number[], scored = 1): Promise<Float32Array> {
    const start = cache.tokens.length;
    const length = start + tokens.length;
    cache.reserve(tokens.length);
    const feeds: Record<string, Tensor> = {
      tokens: int64Tensor(tokens, [1, tokens.length]),
      positions: int64Tensor(
        tokens.map((_, i) => start + i),
        [tokens.length],
      ),
      scored_from: int64Tensor([-scored], [1]),
      last_position: new Tensor(Int32Array.of(length - 1), [1]),
      length: new Tensor(Int32Array.of(length), []),
    };
    for (let slot = 0; slot < this.#shape.slots; slot++)
      feeds[`past.${slot}`] = new Tensor(cache.slot(slot), cache.slotDims);
    const outputs = await this.#session.run(feeds);
    cache.append(tokens, floats(outputs, 'added'));
    return floats(outputs, 'logits');
  }
}

function choose(logits: Float32Array, reply: readonly number[]): number {
  for (const token of new Set(reply)) {
    const logit = logits[token] as number;
    logits[token] = logit > 0 ? logit / REPETITION_PENALTY : logit * REPETITION_PENALTY;
  }
  const token = argMax(logits);
  return token < FIRST_TEXT_TOKEN ? MESSAGE_END : token;
}
