import { resolve } from 'node:path';
import { type Knowledge, modelLanguage, type Passage, ProviderError } from '@trunkline/core';
import type { InferenceClient, KnowledgeSources } from '@trunkline/inference/client';
import { embeddingModelFor } from '@trunkline/providers';
import { LRUCache } from 'lru-cache';
import type { ParsedAgent } from './agent-config.ts';
import { SEARCH_TIMEOUT_MS, type SearchFunction, searchResults } from './knowledge-config.ts';
import { languageTagsOf } from './language-config.ts';
import { validate } from './validate.ts';

const MAX_INDEXES = 10_000;
const MAX_OWN_PASSAGES = 4;
const MAX_OWN_CHARACTERS = { passages: 2000, answer: 600 };

/** An agent's knowledge files as its config names them. Plain JSON. */
export type KnowledgeFiles = Omit<KnowledgeSources, 'folder'>;

export interface KnowledgeContext {
  readonly inference: InferenceClient;
  /** The config's folder. */
  readonly folder?: string | undefined;
  /** The node's own inference process, if `inference` is a server on another machine. */
  readonly localInference?: InferenceClient;
  /** The ids of the indexes that were built for this generation, by the JSON of their sources. */
  readonly indexes?: Readonly<Record<string, string>> | undefined;
}

export function knowledgeFilesOf(agent: ParsedAgent): KnowledgeFiles | undefined {
  const { knowledge } = agent;
  if (!knowledge || !('paths' in knowledge)) return undefined;
  const languages = languageTagsOf(agent);
  return { paths: knowledge.paths, languages, model: embeddingModelFor(modelLanguage(languages)) };
}

export function sourcesIn(folder: string, files: KnowledgeFiles): KnowledgeSources {
  return { ...files, folder, paths: files.paths.map((path) => resolve(folder, path)) };
}

/** Cuts a text at the end of a sentence, if it has one within the limit. */
function shortened(text: string, limit: number): string {
  const start = text.slice(0, limit);
  return start === text ? text : (/^.*(?:[.!?](?=\s)|[。！？\n])/s.exec(start)?.[0] ?? start);
}

function ownSearch(search: SearchFunction, timeoutMs: number): Knowledge {
  return {
    timeoutMs,
    async search({ question, previous, want }, call, signal) {
      const results = validate(searchResults, await search(question, { call, previous, signal }), 'Its result') ?? [];
      return results
        .map((result) => (typeof result === 'string' ? { text: result } : result))
        .filter(({ text }) => /[\p{L}\p{N}]/u.test(text))
        .slice(0, want === 'answer' ? 1 : MAX_OWN_PASSAGES)
        .map(
          ({ text, heading = '', source = 'search' }): Passage => ({
            ...{ source, heading },
            text: shortened(text, MAX_OWN_CHARACTERS[want]),
          }),
        );
    },
  };
}

/** Builds agents' knowledge. The indexes lie in the inference process, and a worker holds only their ids. */
export class KnowledgeBases {
  readonly #client: InferenceClient;
  readonly #folder: string;
  readonly #built: Readonly<Record<string, string>>;
  readonly #ids = new LRUCache<string, Promise<string>>({ max: MAX_INDEXES });

  constructor({ inference, localInference, folder, indexes }: KnowledgeContext) {
    this.#client = localInference ?? inference;
    this.#folder = folder ?? process.cwd();
    this.#built = indexes ?? {};
  }

  of(agent: ParsedAgent): Knowledge | undefined {
    const { knowledge } = agent;
    if (knowledge && 'search' in knowledge) return ownSearch(knowledge.search, knowledge.timeoutMs);
    const files = knowledgeFilesOf(agent);
    if (!files) return undefined;
    const sources = sourcesIn(this.#folder, files);
    return {
      timeoutMs: SEARCH_TIMEOUT_MS,
      fixed: true,
      prepare: () => this.#idOf(sources),
      search: async (query, _call, signal) => {
        const search = async () => this.#client.search(await this.#idOf(sources), sources, query, signal);
        // A request that was lost in a crash of the inference process is sent once more, to the next process.
        return search().catch((error) =>
          error instanceof ProviderError && !error.fatal ? search() : Promise.reject(error),
        );
      },
    };
  }

  /** An agent function's files are indexed when a call first needs them. After a failure, the next use tries again. */
  async #idOf(sources: KnowledgeSources): Promise<string> {
    const key = JSON.stringify(sources);
    const known = this.#built[key] ?? this.#ids.get(key);
    if (known) return known;
    const indexing = this.#client.index(sources).then(({ id }) => id);
    this.#ids.set(key, indexing);
    indexing.catch(() => this.#ids.delete(key));
    return indexing;
  }
}
