import { setTimeout as sleep } from 'node:timers/promises';
import { describeError } from '../log.ts';
import { RecordQueryError, type RecordReply, type RecordRequest, type RecordService } from '../records/service.ts';
import { type JobsOptions, Keeper } from './keeper.ts';

export type { Summarise } from './handler.ts';

const JOBS_WAIT_MS = 5_000;
const STOP_DEADLINE_MS = 8_000;

/** Is the jobs process. Resolves when the process should exit: after SIGTERM, or the death of its parent. */
export async function runJobs(options: JobsOptions): Promise<void> {
  const told = new Promise((resolve) => {
    process.on('SIGTERM', resolve).on('disconnect', resolve);
    if (!process.connected) resolve(undefined);
  });
  // A terminal sends these to the dispatcher too, which stops this process after the last call.
  for (const signal of ['SIGINT', 'SIGHUP']) process.on(signal, () => {});

  const keeper = new Keeper(options);
  await keeper.start();
  process.on('message', (message: RecordRequest) => {
    if (message.type === 'records_request') void answer(keeper, message).then(tellParent);
  });
  tellParent({ type: 'records_ready' });

  await told;
  await Promise.race([keeper.stop(JOBS_WAIT_MS), sleep(STOP_DEADLINE_MS)]);
}

async function answer(service: RecordService, { id, method, argument }: RecordRequest): Promise<RecordReply> {
  try {
    return { type: 'records_reply', id, result: await service[method](argument as never) };
  } catch (error) {
    const failure = { message: describeError(error), badQuery: error instanceof RecordQueryError };
    return { type: 'records_reply', id, error: failure };
  }
}

function tellParent(message: RecordReply | { type: 'records_ready' }): void {
  // A failure means that the parent has died, which `disconnect` reports.
  process.send?.(message, undefined, undefined, () => {});
}
