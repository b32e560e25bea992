import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { CallerAudio } from '@trunkline/simulator';
import { ROOT } from './support/cluster.ts';
import { INSTALL_TIMEOUT_MS, install, run, startInstalled, temporaryFolder } from './support/installed.ts';
import { recording } from './support/recordings.ts';
import { configFor, dial, spoken, startProviders, withCleanUp } from './support/rig.ts';
import { until } from './support/until.ts';

/** Packs the build that other tests are using. `git-install.test.ts` covers building. */
async function packedFile(own) {
  const folder = temporaryFolder(own);
  const stdout = await run(ROOT, 'npm', 'pack', '--silent', '--ignore-scripts', '--pack-destination', folder);
  return join(folder, stdout.trim().split('\n').at(-1));
}

test(
  "installed from npm pack's file, it fetches its models and answers a recorded question aloud",
  withCleanUp(async (own) => {
    const folder = await install(own, packedFile);
    // The chat model comes from the hub as the STT and the voice do, and is too large to fetch on every run.
    const reply = ({ messages }) => (/only person/i.test(messages.at(-1).content) ? 'Others will join.' : 'Pardon?');
    const providers = own(await startProviders({ reply }));
    const agent = { stt: { provider: 'local', model: 'moonshine-tiny' }, tts: { provider: 'local' } };
    const cluster = await startInstalled(own, folder, configFor(providers, { agent }));
    const models = readdirSync(join(folder, 'models')).sort();
    expect(models).toEqual(['moonshine-tiny', 'piper-ljspeech', 'silero-vad', 'smart-turn']);

    const caller = await dial(own, cluster);
    await caller.say(new CallerAudio(recording('conf-onlyperson')));
    expect((await caller.waitForReply({ timeoutMs: 60_000, quietMs: 500 })).durationMs).toBeGreaterThan(300);
    const said = async () => spoken(await cluster.get(`/v1/calls/${caller.callId}`), 'agent_said').join(' ');
    await until(async () => (await said()).includes('Others will join.'));
  }),
  INSTALL_TIMEOUT_MS,
);
