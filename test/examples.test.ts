import { cpSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { makeFolder, ROOT, runCli } from './support/cluster.ts';
import { typeErrors, vendorVariables } from './support/manual.ts';
import { withCleanUp } from './support/rig.ts';

const EXAMPLES = join(ROOT, 'examples');

/** A copy, so that a test neither reads a developer's keys nor leaves data in the repository. */
function copyOf(own, name) {
  const folder = makeFolder();
  own({ close: () => rmSync(folder, { recursive: true }) });
  cpSync(join(EXAMPLES, name), folder, {
    recursive: true,
    filter: (path) => !['.env', 'data'].includes(basename(path)),
  });
  return folder;
}

test.concurrent.each(readdirSync(EXAMPLES))('%s passes its scenarios with no key, and is valid with keys', (name) =>
  withCleanUp(async (own) => {
    const cwd = copyOf(own, name);
    expect(readdirSync(cwd)).toContain('README.md');
    const noKeys = Object.fromEntries(Object.keys(vendorVariables()).map((variable) => [variable, '']));
    const played = await runCli(['test'], { cwd, env: noKeys });
    expect(played).toMatchObject({ code: 0, stdout: expect.stringMatching(/[1-9]\d* passed, 0 failed/) });
    // Scenarios read only the agents. This reads the whole config, to look for its server.
    const { stderr } = await runCli(['status'], { cwd, env: vendorVariables() });
    expect(stderr).toMatch('No server is running');
  })(),
);

test.concurrent('the examples type-check against the built package', async () => {
  expect(await typeErrors({}, [EXAMPLES])).toBe('');
});
