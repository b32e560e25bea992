import { readFile } from 'node:fs/promises';
import { messageOf } from '@trunkline/conversation/errors';

/** Drops a byte-order mark. */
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
  const { parse } = await import('yaml');
  try {
    return parse(text.replace(/\r\n?/g, '\n'), { merge: true });
  } catch (cause) {
    // The rest of the message quotes the line, which may hold a secret.
    throw new Error(`${file}: ${messageOf(cause).split(/:?\n/)[0]}`, { cause });
  }
}
