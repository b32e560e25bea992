import { callAt, type Hidden, MARKUP, MODEL_SYNTAX, type SyntaxMatch, syntaxAt } from './hidden-syntax.ts';

/** Where hidden syntax may start: at one of its first characters, or at the start of a word. */
const CANDIDATE = /[<[{`◁【]|(?<!\S)!|(?<!\w)[A-Za-z_]/g;
/** No pattern that ends a hidden block is longer, so no more of the block is kept. */
const MAX_END_CHARACTERS = 80;

export interface ModelText {
  /** A call to one of these is recognised in more forms than a call to any other name. */
  readonly toolNames: ReadonlySet<string>;
  /** A word is held until the next character shows that no call follows it, unless it matches this. */
  readonly urgentWords?: RegExp | undefined;
  /** A closing tag has shown that all the text so far was reasoning. */
  wasReasoning(): void;
}

/** Tracks nested brackets and the strings in them, in JSON or in a tool call's arguments. */
class BracketScanner {
  #depth = 0;
  #quote = '';
  #escaped = false;
  #previous = '';

  /** Returns the position after the bracket that closes the first one, or -1 if it is still to come. */
  findEnd(text: string, from: number): number {
    for (let at = from; at < text.length; at++) {
      const char = text.charAt(at);
      if (this.#quote) {
        if (char === this.#quote && !this.#escaped) this.#quote = '';
        this.#escaped = char === '\\' && !this.#escaped;
      } else if (char === '"' || (char === "'" && '=:,([{'.includes(this.#previous))) this.#quote = char;
      else if ('([{'.includes(char)) this.#depth++;
      else if (')]}'.includes(char) && --this.#depth === 0) return at + 1;
      // A model may forget a bracket, and still write the tag that closes its call.
      else if (char === '<') return at;
      if (char > ' ') this.#previous = char;
    }
    return -1;
  }
}

/**
 * Takes out of streamed text what is not for the caller: tags, reasoning, special tokens, code and link targets, and
 * from a model's text also JSON and tool calls. What is left does not depend on how the stream was cut.
 */
export class HiddenTextFilter {
  readonly #model: ModelText | undefined;
  /** The text that is not judged yet starts at `#at`. The character before it shows whether a word starts there. */
  #text = '';
  #at = 0;
  #output = '';
  #block: RegExp | BracketScanner | undefined;
  #mayBeJson = false;
  #sawReasoning = false;

  constructor(model?: ModelText) {
    this.#model = model;
  }

  /** Returns the text that is now known to be for the caller. */
  write(text: string): string {
    this.#text += text;
    return this.#filter(false);
  }

  /** Returns the rest. A block that was never closed stays hidden. */
  end(): string {
    return this.#filter(true);
  }

  #filter(ended: boolean): string {
    while (this.#skipBlock() && this.#passText(ended));
    const kept = Math.max(0, this.#at - 1);
    this.#text = this.#text.slice(kept);
    this.#at -= kept;
    const output = this.#output;
    this.#output = '';
    return output;
  }

  /** Passes text on up to the next hidden syntax. Returns whether it found any. */
  #passText(ended: boolean): boolean {
    const text = this.#text;
    let finding: SyntaxMatch;
    let at = text.length;
    CANDIDATE.lastIndex = this.#at;
    for (let match = CANDIDATE.exec(text); match; match = CANDIDATE.exec(text)) {
      finding = this.#findAt(match.index, ended);
      if (!finding) continue;
      at = match.index;
      break;
    }
    this.#output += text.slice(this.#at, at);
    this.#at = at;
    if (!finding || finding === 'undecided') return false;
    this.#hide(finding);
    return true;
  }

  #findAt(at: number, ended: boolean): SyntaxMatch {
    const model = this.#model;
    const text = this.#text;
    const family = (model ? MODEL_SYNTAX : MARKUP)[text.charAt(at)];
    if (family) return syntaxAt(family, text, at, ended);
    if (!model || text[at] === '{') return undefined;
    const finding = callAt(model.toolNames, text, at, ended);
    if (finding !== 'undecided' || !model.urgentWords) return finding;
    const word = text.slice(at);
    const urgent = model.urgentWords.test(word) && ![...model.toolNames].some((name) => name.startsWith(word));
    return urgent ? undefined : finding;
  }

  #hide({ length, replacement, until, mayBeJson = false, reasoning }: Hidden): void {
    // Some chat templates write the opening tag themselves, so the model writes only the closing one.
    if (reasoning === 'closes' && !this.#sawReasoning && this.#model) {
      this.#output = '';
      this.#model.wasReasoning();
    }
    this.#sawReasoning ||= reasoning !== undefined;
    this.#output += replacement;
    this.#at += length;
    this.#block = until === 'brackets' ? new BracketScanner() : until;
    this.#mayBeJson = mayBeJson;
  }

  /** Returns false while the text is within a hidden block. */
  #skipBlock(): boolean {
    if (!this.#block) return true;
    const text = this.#text;
    if (this.#mayBeJson) {
      this.#at = text.length - text.slice(this.#at).trimStart().length;
      if (this.#at === text.length) return false;
      if ('{['.includes(text.charAt(this.#at))) this.#block = new BracketScanner();
      this.#mayBeJson = false;
    }
    if (this.#block instanceof BracketScanner) {
      const end = this.#block.findEnd(text, this.#at);
      this.#at = end < 0 ? text.length : end;
      if (end < 0) return false;
    } else {
      const end = this.#block.exec(text.slice(this.#at));
      this.#at = end ? this.#at + end.index + end[0].length : Math.max(this.#at, text.length - MAX_END_CHARACTERS);
      if (!end) return false;
    }
    this.#block = undefined;
    return true;
  }
}

/** A whole text that a person wrote, without its tags, code and link targets. */
export function withoutMarkup(text: string): string {
  const filter = new HiddenTextFilter();
  return filter.write(text) + filter.end();
}
