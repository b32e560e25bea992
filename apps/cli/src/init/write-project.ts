import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Chosen, choiceOf, projectFiles, variablesOf } from './project.ts';

/** These files often exist already. An existing one is kept, for the user to extend. */
const MAY_EXIST = ['.env', '.env.example', '.gitignore', 'tsconfig.json'];

export async function writeProject(folder: string, chosen: Chosen): Promise<void> {
  const files = Object.entries(projectFiles(chosen));
  const present = files.map(([name]) => name).filter((name) => existsSync(join(folder, name)));
  const clashes = present.filter((name) => !MAY_EXIST.includes(name));
  if (clashes.length > 0)
    throw new Error(`${clashes.join(', ')} would be overwritten, so nothing was written. Name another folder.`);
  for (const [name, content] of files.filter(([name]) => !present.includes(name))) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), content, { mode: name === '.env' ? 0o600 : 0o666 });
    console.log(`Wrote ${join(folder, name)}`);
  }
  if (present.length > 0) console.log(`Kept your ${present.join(', ')}.`);
  if (present.includes('.gitignore')) console.log('Add data and .env to .gitignore.');

  const madeUp = present.includes('.env') ? [] : (choiceOf('gateway', chosen).variables ?? []);
  const toSet = variablesOf(chosen).filter((name) => !madeUp.includes(name));
  const steps = [
    ...(folder === '.' ? [] : [`cd ${folder}`]),
    ...(toSet.length > 0 ? [`Set ${toSet.join(', ')} in .env, and check them: npx trunkline doctor`] : []),
    'npx trunkline test',
    'npx trunkline serve --watch',
  ];
  console.log(`\nNext:\n  ${steps.join('\n  ')}`);
}
