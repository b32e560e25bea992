import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { newProject } from './project.ts';
import { type Report, timed, trunkline } from './timing.ts';

const MANY = 200;
const REPORTS = ['--report', 'report.html', '--junit', 'results.xml'];

/** Each scenario has words of its own, so that no cache answers for it. */
const takesMessage = (index: number) => ({
  name: `takes message ${index}`,
  steps: [
    { say: `When are you open in week ${index}?` },
    { say: 'Could I leave a message?' },
    { say: 'This is Ada Lee.' },
    { say: `Delivery ${index} is late.` },
    { say: 'Yes.' },
    { expect: { tool: 'take_message', arguments: { name: 'Ada Lee' } } },
  ],
});

const SIMULATED_CALLER = {
  caller: { goal: 'leave a message', facts: { name: { type: 'name' }, message: 'The delivery is late.' } },
  checks: [{ tool: 'take_message', times: 1 }],
  passRate: 0.9,
};

const longCall = (turns: number) => ({
  steps: Array.from({ length: turns }, () => [{ say: 'Is there parking?' }, { expect: 'behind' }]).flat(),
});

export async function timeScenarios(own, report: Report): Promise<void> {
  const folder = await newProject(own);
  const write = (name: string, content: object) => writeFileSync(join(folder, name), stringify(content));
  const time = async (input: string, ...args: string[]) =>
    report('test', input, await timed(() => trunkline(folder, 'test', ...args, ...REPORTS)));
  write('one.yaml', takesMessage(0));
  await time('one scenario of 5 turns', 'one.yaml');
  mkdirSync(join(folder, 'many'));
  for (let index = 0; index < MANY; index++) write(`many/${index}.yaml`, takesMessage(index));
  await time(`${MANY} such files`, 'many');
  write('caller.yaml', SIMULATED_CALLER);
  await time(`a simulated caller, ${MANY} times`, 'caller.yaml', '--repeat', String(MANY), '--seed', '1');
  write('long.yaml', longCall(MANY));
  await time(`one scenario of ${MANY} turns`, 'long.yaml');
}
