import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { percentiles, startSimulatedProviders } from '@trunkline/simulator';
import { parse } from 'yaml';
import { ROOT, startCluster } from '../../test/support/cluster.ts';
import { type Report, request, timed, trunkline } from './timing.ts';

const HELD_OUT = join(ROOT, 'benchmarks/knowledge/held-out');
const GARAGE = join(HELD_OUT, 'garage.md');
const FOLDERS = [
  ['one page', [GARAGE]],
  ["that page and Trunkline's reference", [GARAGE, join(ROOT, 'docs/reference')]],
] as const;

const { answerable, unanswerable } = parse(readFileSync(join(HELD_OUT, 'garage.yaml'), 'utf8'));
const QUESTIONS: string[] = [...Object.values(answerable).flat(), ...unanswerable];

async function timeAnswers(server): Promise<number[]> {
  const { id } = JSON.parse(await request(server, 'POST', '/v1/chats', {}));
  const times: number[] = [];
  for (const text of QUESTIONS)
    times.push(await timed(() => request(server, 'POST', `/v1/chats/${id}/messages`, { text })));
  return times;
}

export async function timeKnowledge(own, report: Report): Promise<void> {
  const { stt, tts } = own(await startSimulatedProviders()).agent;
  for (const [input, knowledge] of FOLDERS) {
    const startedAt = performance.now();
    const server = await startCluster({ agents: { default: { stt, tts, llm: 'none', knowledge } } });
    try {
      const { passages } = server.logs.find((line) => line.passages);
      report('serve, with the first indexing', `${input}: ${passages} passages`, performance.now() - startedAt);
      await server.untilSpare();
      const { p50, p95 } = percentiles(await timeAnswers(server));
      report('An answer from /v1/chats, p50', input, p50);
      report('An answer from /v1/chats, p95', input, p95);
      const test = () => trunkline(server.folder, 'test', 'asks.json');
      writeFileSync(
        join(server.folder, 'asks.json'),
        JSON.stringify({ steps: [{ say: 'How much is an oil change?' }, { expect: '49' }] }),
      );
      report('test, with the index in the cache', input, await timed(test));
    } finally {
      await server.close();
    }
  }
}
