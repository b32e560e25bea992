import { CallProgress } from '../src/call-progress.ts';

function progressWith(...checkpoints) {
  const progress = new CallProgress({ info: { id: 'call' }, epoch: 1, events: [] });
  const save = (head, tail) => progress.checkpoint({ head, tail }, 0);
  for (const [head, tail] of checkpoints) save(head, tail);
  return { progress, save };
}

test('each dispatcher gets each head once, even if its first checkpoint was never reported', () => {
  const { progress, save } = progressWith(['a', '1'], ['a', '2']);
  expect(progress.takeReport()).toMatchObject({ head: 'a', checkpoint: '2' });
  save('a', '3');
  expect(progress.takeReport()).toMatchObject({ head: true, checkpoint: '3' });
  expect(progress.takeWhole().checkpoint).toBe('a3');
  save('a', '4');
  expect(progress.takeReport()).toMatchObject({ head: 'a', checkpoint: '4' });
  save('', 'whole');
  expect(progress.takeReport()).toMatchObject({ head: undefined, checkpoint: 'whole' });
  save('a', '5');
  expect(progress.takeReport()).toMatchObject({ head: 'a', checkpoint: '5' });
});

test('a report asks for an acknowledgement if it replaces a checkpoint that is waited for', async () => {
  const { progress, save } = progressWith(['', 'before a tool']);
  const saved = progress.acknowledgement();
  save('', 'later');
  const { routine, sequence } = progress.takeReport();
  progress.acknowledge(true, sequence);
  save('', 'last');
  expect([routine, await saved, progress.takeReport().routine]).toEqual([false, true, true]);
});
