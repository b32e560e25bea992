import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { tool, z } from 'trunkline';

const TIMES = ['18:00', '19:00', '20:00', '21:00'] as const;

// A file for each booking stands in for your database. A variable would not do, since each worker has its own.
async function folderFor(day: string): Promise<string> {
  const folder = join(import.meta.dirname, 'data', 'diary', day);
  await mkdir(folder, { recursive: true });
  return folder;
}

const fileName = (time: string) => `${time.replace(':', '')}.json`;

export const freeTimes = tool({
  description: 'Lists the times that are free on a day',
  parameters: z.object({ day: z.iso.date() }),
  async run({ day }) {
    const taken = await readdir(await folderFor(day));
    return TIMES.filter((time) => !taken.includes(fileName(time)));
  },
});

export const book = tool({
  description: 'Books a table',
  parameters: z.object({ day: z.iso.date(), time: z.enum(TIMES), people: z.int().min(1).max(8), name: z.string() }),
  async run({ day, time, people, name }, { call, idempotencyKey }) {
    const file = join(await folderFor(day), fileName(time));
    const booking = JSON.stringify({ people, name, phone: call.from, idempotencyKey });
    await writeFile(file, booking, { flag: 'wx' }).catch(async () => {
      // After a crash the model may ask again, and then the key is the same.
      if ((await readFile(file, 'utf8')) !== booking) throw new Error('That time has just been taken.');
    });
    return 'Booked.';
  },
});
