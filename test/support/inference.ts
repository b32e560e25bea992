import { type ChildProcess, fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { defaultModelsDir } from '@trunkline/inference/models';

export interface InferenceProcess {
  readonly child: ChildProcess;
  readonly socketPath: string;
  stop(): Promise<void>;
}

/** Forks the built inference process, as the dispatcher does. */
export async function startInference(settings: Record<string, unknown> = {}): Promise<InferenceProcess> {
  const all = { socketPath: join(tmpdir(), `${randomUUID()}.sock`), modelsDir: defaultModelsDir(), ...settings };
  const child = fork(resolve(process.env.TRUNKLINE_DIST ?? 'dist', 'inference.js'), {
    env: { ...process.env, TRUNKLINE_INFERENCE: JSON.stringify(all) },
    execArgv: [],
  });
  const exited = once(child, 'exit');
  await Promise.race([once(child, 'message'), exited]);
  if (child.exitCode !== null) throw new Error(`The inference process exited with ${child.exitCode}`);
  return {
    child,
    socketPath: all.socketPath,
    async stop() {
      child.kill();
      await exited;
    },
  };
}
