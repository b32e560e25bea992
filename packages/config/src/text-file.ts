import { readFile } from 'node:fs/promises';
import { messageOf } from '@trunkline/core/errors';

/** Replacements for the YAML parser's least helpful messages. */
const YAML_FIXES: Record<string, string> = {
  MULTILINE_IMPLICIT_KEY: 'expected "key: value" with a plain space after the colon, or a comment after #',
  MULTIPLE_DOCS: 'expected one document. Write a list in place of the ---',
};

/** Reads a UTF-8 file, and drops any byte-order mark. */
export async function readText(file: string): Promise<string> {
  const bytes = await readFile(file);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(`${file} is not UTF-8 text. Save it as UTF-8.`, { cause });
  }
}

/** JSON is YAML, and this parser says where a mistake is. */
export async function readYaml(file: string): Promise<unknown> {
  const text = await readText(file);
  const { parseDocument } = await import('yaml');
  try {
    const document = parseDocument(text.replace(/\r\n?/g, '\n'), { merge: true, logLevel: 'error' });
    // A value that begins with ! is a tag, and would be read as empty.
    const [problem] = [...document.errors, ...document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
    if (problem) throw problem;
    return document.toJS();
  } catch (cause) {
    const { code, linePos } = Object(cause);
    if (YAML_FIXES[code]) throw new Error(`${file}: line ${linePos[0].line}: ${YAML_FIXES[code]}.`, { cause });
    // What follows a colon quotes the file, which may hold a secret.
    const [summary = ''] = messageOf(cause).split(/:?\n/);
    const advice = summary.startsWith('Unresolved') ? '. Put a value that begins with * or ! in quotes.' : '';
    throw new Error(`${file}: ${summary.replace(/: .*?(?= at line \d|$)/, '')}${advice}`, { cause });
  }
}
