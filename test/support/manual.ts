import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { configJsonSchema } from '@trunkline/sdk/runtime';
import { ROOT } from './cluster.ts';

/** Checks the part of a page between `<!-- NAME -->` and `<!-- end -->`, or with UPDATE_DOCS=1 rewrites it. */
export function expectCurrent(page, name, lines) {
  const file = join(ROOT, page);
  const text = readFileSync(file, 'utf8');
  const part = new RegExp(`(?<=<!-- ${name} -->\n)[^]*?(?=<!-- end -->)`);
  const current = `\n${lines.join('\n')}\n\n`;
  if (process.env.UPDATE_DOCS)
    writeFileSync(
      file,
      text.replace(part, () => current),
    );
  else expect({ 'run with UPDATE_DOCS=1': part.exec(text)?.[0] }).toEqual({ 'run with UPDATE_DOCS=1': current });
}

const TSCONFIG = {
  extends: join(ROOT, 'tsconfig.base.json'),
  compilerOptions: { module: 'preserve', moduleDetection: 'force', lib: ['es2023', 'dom'] },
};

/** The compiler's complaints. Inside the repository, `trunkline` names the built package, as it does for a user. */
export async function typeErrors(files, include = ['.']) {
  mkdirSync(join(ROOT, '.cache'), { recursive: true });
  const folder = mkdtempSync(join(ROOT, '.cache/types-'));
  try {
    const all = { ...files, 'tsconfig.json': JSON.stringify({ ...TSCONFIG, include }) };
    for (const [name, content] of Object.entries(all)) writeFileSync(join(folder, name), content);
    const compiled = promisify(execFile)(join(ROOT, 'node_modules/.bin/tsc'), { cwd: folder });
    return (await compiled.catch((failure) => ({ stdout: failure.stdout || failure.message }))).stdout;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Every secret's variable that the schema mentions, PEM keys aside, with a value that fits any of them. */
export function vendorVariables() {
  const names = JSON.stringify(configJsonSchema()).match(/\b[A-Z]+_[A-Z_]*(?:KEY|TOKEN|SECRET|PASSWORD)\b/g);
  const plain = names.filter((name) => !name.endsWith('PRIVATE_KEY'));
  return Object.fromEntries(plain.map((name) => [name, Buffer.alloc(32, 1).toString('base64')]));
}
