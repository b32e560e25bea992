import type { Form } from '../contracts/forms.ts';
import { type FieldParser, loadFieldParser } from '../fields/index.ts';
import type { RouteTable } from '../routing/route-table.ts';
import { withDefaultLimits } from './days.ts';
import { isForm } from './form-store.ts';

/** V8 compiles the date library's patterns in their first two uses, which would stall every call of a busy worker. */
const WARM_UP = ['Next Friday at seven', 'On Monday at six p.m.', 'Tomorrow'];
const warmLanguages = new Set<string>();
const parsers = new WeakMap<Form['collect'], Map<string, Promise<FieldParser>>>();

/** Loads a form's parser, once for all the calls of a process. */
export function parserFor({ collect }: Form, language: string): Promise<FieldParser> {
  const byLanguage = parsers.get(collect) ?? new Map<string, Promise<FieldParser>>();
  const parser = byLanguage.get(language) ?? loadFieldParser(withDefaultLimits(collect), language);
  parsers.set(collect, byLanguage.set(language, parser));
  return parser;
}

/** Loads and warms the libraries that an agent's forms need, so that no turn has to wait for them. */
export async function prepareForms(routes: RouteTable | undefined, language: string): Promise<void> {
  for (const form of (routes?.all ?? []).filter(isForm)) {
    const parser = await parserFor(form, language);
    const asked = Object.keys(form.collect).find((name) => form.collect[name]?.type === 'date');
    if (!asked || warmLanguages.has(language)) continue;
    warmLanguages.add(language);
    for (const text of WARM_UP) parser.read(text, { asked, now: new Date() });
  }
}
