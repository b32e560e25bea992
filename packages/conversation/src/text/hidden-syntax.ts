/** A piece of syntax that is not spoken. */
export interface Hidden {
  readonly length: number;
  /** The text that replaces the hidden syntax. A line break ends the sentence before it. */
  readonly replacement: string;
  /** The hidden text goes on after `length`: up to and including a pattern, or to the end of a pair of brackets. */
  readonly until?: RegExp | 'brackets';
  /** If JSON comes next, the hidden text ends with it, since models often leave out the closing tag. */
  readonly mayBeJson?: boolean;
  readonly reasoning?: 'opens' | 'closes';
}

/** `undecided` means that the text ends in what may be the start of hidden syntax. */
export type SyntaxMatch = Hidden | 'undecided' | undefined;

type Rule = readonly [opening: RegExp, hide: (match: RegExpExecArray) => Partial<Hidden>];

/** The rules for one first character. No rule's outcome depends on more text once `unfinished` fails to match. */
interface Family {
  readonly unfinished: RegExp;
  readonly rules: readonly Rule[];
}

const REASONING =
  '(?:\\w+:)?(?:think|thinking|thoughts?|reason|reasoning|reflection|scratch_?pad|analysis|(?:inner|internal)_\\w+)';
const TOOL_USE =
  '(?:\\w+:)?(?:(?:tool|function)[_-]?(?:calls?|code|use|requests?|responses?|results?|outputs?)|tools?|function|invoke|parameter|arguments|script|style)';
const ATTRIBUTES = `(?: +[\\w:-]+=[^<>]{0,300})?`;
const SPECIAL = '[\\w|｜▁/-]';
const INLINE_TAG = /^(?:a|b|i|u|em|strong|span|code|mark|emphasis)$/i;
const BLOCK_TAG = /^(?:p|br|hr|div|li|[ou]l|tr|h\d)$/i;
/** Other words in angle brackets are tags only if their content follows at once, unlike those of "press <star> now". */
const KNOWN_TAG =
  '[abiups]|em|strong|span|code|br|BR|hr|div|li|[ou]l|h[1-6]|[be]os|pad|unk|speak|answer|response|final|SPECIAL_\\d+|[a-z]{1,20}[_:]\\w{1,30}';

const dropped = () => ({});
const until = (end: RegExp) => () => ({ until: end });
const brackets = () => ({ length: 0, until: 'brackets' as const });
const reasoningUntil = (end: RegExp) => ({ until: end, reasoning: 'opens' as const });
const endOfReasoning = () => ({ reasoning: 'closes' as const });
const closingTag = (name = '') => `</${name.replace(/^think(?:ing)?$/i, 'think(?:ing)?')}>`;

function tag([, name = '']: RegExpExecArray): Partial<Hidden> {
  return { replacement: INLINE_TAG.test(name) ? '' : BLOCK_TAG.test(name) ? '\n' : ' ' };
}

const ANGLE: Family = {
  unfinished: /<(?:[\w|｜▁/!][\w|｜▁/:=.-]{0,80}(?: +(?:\/|[\w:-]{0,40}(?:=[^<>]{0,300})?))?|[a-z-]{2,41}>)?$/y,
  rules: [
    [
      new RegExp(`<(${REASONING})${ATTRIBUTES}(?<!/)>`, 'iy'),
      ([, name]) => reasoningUntil(new RegExp(`${closingTag(name)}|<(?:answer|response|final)>`, 'i')),
    ],
    [new RegExp(`</${REASONING}>|<channel\\|>`, 'iy'), endOfReasoning],
    // The arguments that follow are JSON or <parameter=…> tags, which have rules of their own.
    [/<function[=/][\w.-]{0,70}>?/y, dropped],
    [
      new RegExp(`<(${TOOL_USE})(?:=[\\w.-]{1,64})?${ATTRIBUTES}(?<!/)>`, 'iy'),
      ([, name = '']) => ({ until: new RegExp(closingTag(name), 'i'), mayBeJson: !/^(?:parameter|script)/.test(name) }),
    ],
    [/<!--/y, until(/-->/)],
    // In gpt-oss's format, only the final channel and commentary with no recipient are for the user.
    [/<\|start\|>/y, until(/(?=<\|channel\|>)|<\|message\|>/)],
    [/<\|channel\|>/y, until(/(?:final|commentary) ?<\|message\|>|<\|(?:end|call|return)\|>/)],
    [/<\|channel>/y, () => reasoningUntil(/<channel\|>/)],
    [/<\|(tool_call|tool_response)>/y, ([, name]) => ({ until: new RegExp(`<${name}\\|>`) })],
    [/<\|python_tag\|>/y, () => ({ until: /<\|eo[mt]_id\|>/, mayBeJson: true })],
    [/<[|｜]DSML[|｜](\w{1,40})/y, ([, name]) => ({ until: new RegExp(`</[|｜]DSML[|｜]${name}>`) })],
    [
      new RegExp(
        `<[|｜](?=${SPECIAL}*(?:begin|start))(?=${SPECIAL}*(?:think|thought|tool|action))${SPECIAL}{1,60}>`,
        'iy',
      ),
      until(new RegExp(`<[|｜]${SPECIAL}{0,30}end${SPECIAL}{0,30}>`, 'i')),
    ],
    // A model that runs past the end of its turn writes a role's name, and may go on to play the caller.
    [
      /<\|(?:im_start|start_header_id|start_of_role|user|system)\|>|<start_of_turn>|<\|turn>/y,
      until(/(?:assistant|model)(?:\|>|(?=[^\w|]))/),
    ],
    [new RegExp(`</?[|｜]${SPECIAL}{1,60}>|<\\w{1,40}\\|>`, 'y'), dropped],
    [/<\/([a-z][\w:-]{0,40})>/iy, tag],
    [/<([a-z][\w:-]{0,40})(?: +[\w:-]{1,40}=["'][^<>]{0,299}| *\/)>/iy, tag],
    [new RegExp(`<(${KNOWN_TAG})>`, 'y'), tag],
    [/<([a-z][a-z-]{1,40})>(?=[A-Za-z\d<\n])/y, tag],
  ],
};

const LINK: Rule = [
  /!?\[([^\][\n<{]{0,100})\]\((?:[a-z]+:|[/#]|[\w-]+\.[a-z])[^\s)]{0,900}\)/y,
  ([, label = '']) => ({ replacement: label }),
];
const SQUARE: Family = {
  unfinished: /!$|!?\[(?:\s{0,40}|[^\][\n<{]{0,100}(?:\](?:\([^\s)]{0,1000})?)?)$/y,
  rules: [
    LINK,
    [/\[\^\d{1,3}\]/y, () => ({ replacement: '' })],
    [/\[THINK\]/y, () => reasoningUntil(/\[\/THINK\]/)],
    [/\[\/THINK\]/y, endOfReasoning],
    [/\[TOOL_CALLS?\]/y, until(/(?=\{|\[\s{0,20}\{)/)],
    [/\[(TOOL_REQUEST|TOOL_RESULTS?|INST)\]/y, ([, name]) => ({ until: new RegExp(`\\[(?:/|END_)${name}\\]`) })],
    [/\[\/(?:INST|TOOL_\w{1,20})\]/y, dropped],
  ],
};

/** A fence with a language's name or with a program's punctuation holds code. Another may hold a booking code. */
const FENCE: Family = {
  unfinished: /(?:``?|```[^`]{0,420}`{0,2})$/y,
  rules: [
    [
      /```(?:(?:text|txt|plaintext|markdown)\n|(?![a-z][a-z_+]{0,20}\d?\n))((?:(?!\w\()[^`{};=<]){0,400})```/y,
      ([, content = '']) => ({ replacement: content }),
    ],
    [/```/y, until(/```/)],
  ],
};

const TRIANGLE: Family = {
  unfinished: /◁\/?\w{0,5}$/y,
  rules: [
    [/◁think▷/y, () => reasoningUntil(/◁\/think▷/)],
    [/◁\/think▷/y, endOfReasoning],
  ],
};

const CITATION: Family = {
  unfinished: /【[^】]{0,100}$/y,
  rules: [[/【[^】†]{0,20}†[^】]{0,79}】/y, () => ({ replacement: '' })]],
};

/** What is hidden in any text, by its first character. */
export const MARKUP: Readonly<Record<string, Family>> = {
  '<': ANGLE,
  '[': SQUARE,
  '!': SQUARE,
  '`': FENCE,
  '◁': TRIANGLE,
  '【': CITATION,
};

/** What is hidden in a model's text: JSON and lists of tool calls too. */
export const MODEL_SYNTAX: Readonly<Record<string, Family>> = {
  ...MARKUP,
  '[': {
    unfinished: SQUARE.unfinished,
    rules: [
      ...SQUARE.rules,
      [/\[(?:\s{0,40}\{|[a-z]{1,30}_\w{1,60}\(|\w{3,64}\(\w{1,40}=)/y, brackets],
      [/\[(?:(?:tool|function)[ _]?(?:call|use|result)|call(?:ing|ed) (?:tool|function))/iy, brackets],
    ],
  },
  '{': {
    unfinished: /\{\s{0,40}(?:[A-Za-z_]\w{0,40} ?)?$/y,
    rules: [[/\{\s{0,40}(?:["'}]|[A-Za-z_]\w{0,40} ?:)/y, brackets]],
  },
};

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** With `ended`, no more text follows. */
export function syntaxAt({ unfinished, rules }: Family, text: string, at: number, ended: boolean): SyntaxMatch {
  if (!ended && matchAt(unfinished, text, at)) return 'undecided';
  for (const [opening, hide] of rules) {
    const match = matchAt(opening, text, at);
    if (match) return { length: match[0].length, replacement: '\n', ...hide(match) };
  }
  return undefined;
}

const NAME = /(?:(?:functions|default_api)\.)?[A-Za-z_][\w-]{0,63}/y;
const NAMESPACE = /(?:functions|default_api)\.$/y;
/** What follows the name in a call of any function, and of one whose name shows that it is a tool. */
const CALL = {
  any: {
    unfinished: /(?:\(\s{0,20}(?:[\w.]{1,80}(?: |: ?)?)?)?$/y,
    opening: /(?=\(\s{0,20}(?:[{)]|\w{1,80}(?: ?=|: ?["'])|\w{1,20}[._][\w.]{1,59}\())/y,
  },
  tool: {
    unfinished: /(?:\(e?s?|:?\s{0,8}(?:\(\s{0,20})?)$/y,
    opening: /(?=\((?!e?s\)))|:?\s{0,8}(?=\{|\(\s{0,20}\{)/y,
  },
};
/** What is left of gpt-oss's channels when a server strips their special tokens. */
const STRIPPED_CHANNEL = /^(?:analysis[A-Z]|assistant(?:analysis|commentary))/;

/** Looks for a tool call written as text, at the start of a word. */
export function callAt(toolNames: ReadonlySet<string>, text: string, at: number, ended: boolean): SyntaxMatch {
  const name = matchAt(NAME, text, at)?.[0] ?? '';
  const { unfinished, opening } =
    toolNames.has(name) || /[a-z][_.][a-z]|^[a-z]{3,}[A-Z][a-z]/.test(name) ? CALL.tool : CALL.any;
  const end = at + name.length;
  if (!ended && (matchAt(unfinished, text, end) || matchAt(NAMESPACE, text, at))) return 'undecided';
  if (STRIPPED_CHANNEL.test(name)) return { length: 0, replacement: '\n', until: /assistantfinal/ };
  // A shorter name is a function in mathematics, as in f(x=2).
  const gap = name.length > 2 ? matchAt(opening, text, end) : null;
  return gap ? { length: name.length + gap[0].length, replacement: '\n', until: 'brackets' } : undefined;
}
