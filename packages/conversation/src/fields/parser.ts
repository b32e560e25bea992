import { DateTime } from 'luxon';
import { hasWords } from '../text/words.ts';
import { type Answer, valueIn, weigh } from './alternatives.ts';
import { FieldAssignment } from './assignment.ts';
import { optionsOf } from './choices.ts';
import type { FieldGrammar, GrammarContext } from './grammar.ts';
import { keyedValues } from './keypad.ts';
import { withinLimits } from './limits.ts';
import { matcherFor } from './matching.ts';
import { type PreparedField, prepareField } from './prepared-field.ts';
import type { FieldParser, FieldReading, Heard, ReadOptions } from './reading.ts';
import type { Fields, FieldType, FieldValue } from './schema.ts';

/** About a minute of speech. Of a longer turn the end is read, since that is where corrections are. */
const MAX_CHARACTERS = 1000;
/** The work grows with the words, and a thousand characters may be five hundred of them. */
const MAX_WORDS = 200;
/** A longer turn is no piece of a value, and STT's other readings of it are not worth their time. */
const MAX_ANSWER_CHARACTERS = 300;
const MAX_ALTERNATIVES = 20;
/** The alternatives together. */
const MAX_TOTAL_CHARACTERS = 2000;
/** The types whose form shows that a transcript is wrong, so that another alternative is worth more than the best. */
const CHECKABLE = new Set<FieldType>(['birthDate', 'name', 'phone', 'email', 'postcode', 'code']);
/** The types whose values do not show where they end. */
const OPEN_ENDED = new Set<FieldType>(['name', 'address', 'text', 'integer', 'money']);
/** "Ten" may be the start of eleven in Korean or Japanese, but no smaller number is the start of one below this. */
const FIRST_COMPOUND_NUMBER = 11;

function endOf(text: string): string {
  const end = text.length > MAX_CHARACTERS ? text.slice(-MAX_CHARACTERS).replace(/^\S*/, '') : text;
  return end.slice([...end.matchAll(/(?<![\p{L}\p{N}])[\p{L}\p{N}]/gu)].at(-MAX_WORDS)?.index);
}

function alternativesOf(heard: Heard): string[] {
  let room = MAX_TOTAL_CHARACTERS;
  return [heard]
    .flat()
    .slice(0, MAX_ALTERNATIVES)
    .filter((text, at) => at === 0 || text.length <= MAX_ANSWER_CHARACTERS)
    .map(endOf)
    .filter((text) => {
      room -= text.length;
      return room >= 0;
    });
}

class Parser implements FieldParser {
  readonly #fields: readonly PreparedField[];
  readonly #grammar: FieldGrammar;
  readonly #locale: string;
  readonly #monthFirst: boolean;

  constructor(fields: readonly PreparedField[], grammar: FieldGrammar, locale: string) {
    this.#fields = fields;
    this.#grammar = grammar;
    this.#locale = locale;
    const order = new Intl.DateTimeFormat(locale).formatToParts(0).map(({ type }) => type);
    this.#monthFirst = order.indexOf('month') < order.indexOf('day');
  }

  read(heard: Heard, options: ReadOptions): Record<string, FieldReading> {
    const asked = [options.asked ?? []].flat().map((name) => this.#field(name));
    const context = this.#context(options, asked);
    const alternatives = alternativesOf(heard);
    const answers = this.#bestAnswers(alternatives, asked, context);
    const [first] = asked;
    if (first && options.earlier && (alternatives[0]?.length ?? 0) <= MAX_ANSWER_CHARACTERS) {
      const longer = alternatives.map((text) => `${options.earlier} ${text}`);
      const joined = this.#bestAnswers(alternativesOf(longer), asked, context).get(first.name);
      const alone = answers.get(first.name);
      const changesTopic = !alone && answers.size > 0;
      if (joined && !changesTopic && this.#completes(first, joined, alone)) answers.set(first.name, joined);
    }
    const readings = [...answers].flatMap(([name, answer]) => (answer ? [[name, answer.reading] as const] : []));
    const said = [heard].flat()[0]?.trim() ?? '';
    const free = hasWords(said) ? asked.find(({ field }) => field.type === 'text') : undefined;
    return Object.fromEntries(free ? [...readings, [free.name, { status: 'found', value: said }]] : readings);
  }

  readKeys(name: string, keys: string, options: ReadOptions): FieldReading | undefined {
    const prepared = this.#field(name);
    const context = this.#context(options, [prepared]);
    const keyed = keyedValues(prepared, keys.replace(/#$/, ''), context);
    return keyed && withinLimits(prepared.field, keyed, context);
  }

  pick(options: readonly FieldValue[], text: string): FieldValue | undefined {
    const place = options.length > 1 ? this.#placeIn(text) : undefined;
    return place === undefined ? undefined : options.at(place > 0 ? place - 1 : place);
  }

  isComplete(name: string, text: string, options: ReadOptions): boolean | undefined {
    const { field, format } = this.#field(name);
    const reading = this.read(text, { ...options, asked: name })[name];
    if (reading?.status === 'partial') return false;
    if (reading?.status !== 'found') return undefined;
    if (field.type === 'integer' && (field.max ?? Number.POSITIVE_INFINITY) < FIRST_COMPOUND_NUMBER) return true;
    if (OPEN_ENDED.has(field.type)) return undefined;
    // A code that could go on is not known to be whole.
    const characters = String(reading.value).replace(/\W/g, '');
    return field.type === 'code' && ['0', 'A'].some((next) => format?.valueOf(characters + next)) ? undefined : true;
  }

  say(name: string, value: FieldValue, options: ReadOptions): string {
    const { field, format } = this.#field(name);
    const shown = format && 'grouped' in format ? format.grouped(String(value)) : value;
    const currency = field.type === 'money' ? field.currency : undefined;
    return this.#grammar.say(field.type, shown, this.#context(options, []), currency);
  }

  expectedWords(name: string): readonly string[] {
    const { field } = this.#field(name);
    if (field.type === 'choice') return optionsOf(field).flatMap(([, phrases]) => phrases);
    return this.#grammar.expectedWords[field.type] ?? [];
  }

  compare(name: string, known: FieldValue, heard: Heard, options: ReadOptions): number {
    return this.matcher(name, heard, options)(known);
  }

  matcher(name: string, heard: Heard, options: ReadOptions): (known: FieldValue) => number {
    const prepared = this.#field(name);
    const context = this.#context(options, [prepared]);
    const attempts = alternativesOf(heard).map((text) => {
      if (prepared.field.type === 'text') return { text, value: text };
      const answers = new FieldAssignment(text, [prepared], [name], this.#grammar, context).answers();
      return { text, value: valueIn(answers.get(name)) };
    });
    return matcherFor(prepared, attempts, this.#grammar);
  }

  /** A bare "two" or "the second" is more likely a value than a place, so a word such as "one" must go with it. */
  #placeIn(transcript: string): number | undefined {
    const text = this.#grammar.normalise(transcript.slice(0, MAX_CHARACTERS));
    return this.#grammar.onlyPlace.test(text) ? this.#grammar.placeIn(text)?.place : undefined;
  }

  #field(name: string): PreparedField {
    const field = this.#fields.find((prepared) => prepared.name === name);
    if (!field)
      throw new Error(`"${name}" is not one of the fields: ${this.#fields.map((one) => one.name).join(', ')}.`);
    return field;
  }

  #context({ now, timeZone }: ReadOptions, asked: readonly PreparedField[]): GrammarContext {
    const local = DateTime.fromMillis(Number(now), { zone: timeZone ?? 'system', locale: this.#locale });
    if (!local.isValid) throw new Error(`The time cannot be read: ${local.invalidExplanation ?? 'now is not a date'}.`);
    const typesOf = (fields: readonly PreparedField[]) => new Set(fields.map(({ field }) => field.type));
    const [locale, monthFirst] = [this.#locale, this.#monthFirst];
    return { now: local, locale, monthFirst, wanted: typesOf(this.#fields), asked: typesOf(asked) };
  }

  /** STT's other alternatives are consulted only for what was asked, since they hold many words that nobody said. */
  #bestAnswers(alternatives: readonly string[], asked: readonly PreparedField[], context: GrammarContext) {
    const names = asked.map(({ name }) => name);
    const answersIn = (text = '', fields = this.#fields) =>
      new FieldAssignment(text, fields, names, this.#grammar, context).answers();
    const answers = answersIn(alternatives[0]);
    const saysOther = [...answers].some(([name, answer]) => !names.includes(name) && valueIn(answer) !== undefined);
    let others: ReturnType<typeof answersIn>[] | undefined;
    for (const { name, field } of asked) {
      const best = answers.get(name);
      const isOpen = CHECKABLE.has(field.type) && valueIn(best) !== undefined;
      const isMissing =
        best === undefined
          ? !saysOther
          : best?.reading.status === 'partial' || (best?.reading.status === 'refused' && field.type === 'birthDate');
      if (field.type === 'text' || !(isOpen || isMissing)) continue;
      others ??= alternatives.slice(1).map((text) => answersIn(text, asked));
      const answer = weigh(
        [best, ...others.map((other) => other.get(name))],
        field.type === 'name' ? this.#grammar.soundOf : undefined,
      );
      if (answer) answers.set(name, answer);
    }
    return answers;
  }

  /** Whether a turn is better read together with the one before it than alone. */
  #completes({ field }: PreparedField, joined: Answer, alone: Answer | null | undefined): boolean {
    if (alone === null) return false;
    // A spelling that the name before it puts in doubt is no surer alone.
    if (field.type === 'name' && joined.reading.status === 'doubtful') return true;
    const [whole, part] = [valueIn(joined), valueIn(alone)];
    if (part === undefined) return whole !== undefined || alone?.reading.status !== 'refused';
    // The end of an email, a code or a name can pass for a whole one.
    return ['email', 'code', 'name', 'address'].includes(field.type) && String(whole).endsWith(String(part));
  }
}

export async function createParser(fields: Fields, grammar: FieldGrammar, language: string): Promise<FieldParser> {
  const region = new Intl.Locale(language).maximize().region ?? '';
  const prepared = Object.entries(fields).map(([name, field]) => prepareField(name, field, grammar, region));
  return new Parser(await Promise.all(prepared), grammar, language);
}
