import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { byteLengthOf, readWav, TELEPHONE, writeWav } from '@trunkline/audio';
import { expandRecording } from '@trunkline/records/ogg-opus';
import { syntheticSpeech } from '@trunkline/simulator';
import { makeFolder, runCli } from './support/cluster.ts';
import { CUT_OFF_CALL, configWith, ID } from './support/cut-off-call.ts';
import { configFor, startRig, withCleanUp } from './support/rig.ts';

test(
  'a recorded call that was cut off becomes a failing test with one command, and passes once the setting is mended',
  withCleanUp(async (own) => {
    const cwd = makeFolder({ 'trunkline.config.yaml': configWith(500) });
    own({ close: () => rmSync(cwd, { recursive: true }) });
    const source = ['--file', join(CUT_OFF_CALL, 'record.jsonl'), '--recordings', CUT_OFF_CALL];
    expect((await runCli(['records', 'save-test', ID, ...source], { cwd })).stderr).toBe('');
    expect(readdirSync(join(cwd, 'scenarios')).sort()).toEqual([`${ID}.ogg`, `${ID}.yaml`]);

    // The words in the file are only labels. What the agent hears comes from the audio.
    const file = join(cwd, 'scenarios', `${ID}.yaml`);
    writeFileSync(file, readFileSync(file, 'utf8').replace(/(say|goOn): .*/g, '$1: Unused.'));

    const before = await runCli(['test'], { cwd });
    expect(before.stdout + before.stderr).toMatch(
      /to let the caller finish, but it began to answer after "I would like/,
    );
    expect(before.code).toBe(1);

    writeFileSync(join(cwd, 'trunkline.config.yaml'), configWith(2000));
    // A WAV file is heard in the same way. This one is the caller's first question.
    const { format, audio } = readWav(await expandRecording(readFileSync(join(CUT_OFF_CALL, `${ID}.ogg`))), 0);
    const question = audio.subarray(byteLengthOf(format, 1900), byteLengthOf(format, 3300));
    writeFileSync(join(cwd, 'scenarios/question.wav'), writeWav(format, question));
    writeFileSync(
      join(cwd, 'scenarios/wav.yaml'),
      'steps: [{ play: question.wav }, { expect: { heard: you open, route: hours } }]',
    );
    const after = await runCli(['test', '--verbose'], { cwd });
    expect(after.stdout + after.stderr).toMatch(/caller: I would like .* people on Friday.*\n.*Your table is booked/);
    expect([after.stdout, after.code]).toEqual([expect.stringContaining('2 passed'), 0]);
  }),
);

test(
  "a server's recorded call is replayed through a hosted STT against a changed agent",
  withCleanUp(async (own) => {
    const answering = (say) => ({ numbers: ['+14155550142'], routes: { question: { pattern: 'question', say } } });
    const speech = Buffer.concat(syntheticSpeech(600).frames.map(({ audio }) => audio));
    const { providers, cluster } = await startRig(own, {
      config: { agent: answering('Yes.'), records: { recording: true } },
      files: { 'question.wav': writeWav(TELEPHONE, speech) },
    });
    const numbers = ['--from', '+1 (415) 555-0123', '--to', '+14155550142'];
    const { callId } = JSON.parse((await cluster.cli('call', '--in', 'question.wav', '--json', ...numbers)).stdout);
    expect(await cluster.record(callId)).toMatchObject({ from: '+14155550123', to: '+14155550142' });

    cluster.rewrite(configFor(providers, { agent: answering('No.') }));
    const { stdout, stderr, code } = await cluster.cli('records', 'replay', '--from', '+14155550123', '--json');
    expect([stderr, code]).toEqual(['', 1]);
    const { changed, calls } = JSON.parse(stdout);
    expect([changed, calls[0].id, calls[0].audio]).toEqual([1, callId, true]);
    expect(calls[0].turns.flatMap(({ differences }) => differences)).toContainEqual({
      kind: 'reply',
      was: 'Yes.',
      now: 'No.',
    });
  }),
);
