import type { Call } from './call.ts';

/** A part of a business's knowledge that makes sense by itself. */
export interface Passage {
  /** The file that the passage came from, relative to the config, or the name that a search function gave. */
  readonly source: string;
  /** The question or the headings above the text. May be empty. */
  readonly heading: string;
  readonly text: string;
}

export interface KnowledgeQuery {
  readonly question: string;
  /** The caller's turn before this one, on which a follow-up such as "And on Sundays?" depends. */
  readonly previous?: string | undefined;
  /**
   * `passages` asks for the few best, for a model to judge. `answer` asks for words that are spoken as they are: at most
   * one passage, cut down to the part that answers, and none if there is doubt.
   */
  readonly want: 'passages' | 'answer';
}

export interface Knowledge {
  /** How long a turn waits for a search. */
  readonly timeoutMs: number;
  /** The passages are the same for every caller, so their audio may be cached. */
  readonly fixed?: boolean;
  /** Does ahead of time the work that the first search would otherwise wait for. */
  prepare?(): Promise<unknown>;
  /** Resolves to the passages, the best first. */
  search(query: KnowledgeQuery, call: Call, signal: AbortSignal): Promise<readonly Passage[]>;
}
