import { constants } from 'node:fs';
import { access, readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { messageOf } from '@trunkline/core/errors';
import { CallerAudio } from '@trunkline/simulator';

export async function readSpeech(file: string): Promise<CallerAudio> {
  try {
    return CallerAudio.fromWav(await readFile(file));
  } catch (cause) {
    throw new Error(`Cannot read ${file}: ${messageOf(cause)}`, { cause });
  }
}

/** Checks that an output file can be written, so that a mistake shows before any call is placed. */
export async function checkOutput(file: string, inputs: readonly string[]): Promise<void> {
  if (inputs.some((input) => resolve(input) === resolve(file))) {
    throw new Error(`${file} is also an input, which would be lost. Name another file.`);
  }
  await access(dirname(file), constants.W_OK).catch((cause: unknown) => {
    throw new Error(`Cannot write ${file}: its folder is missing or read-only.`, { cause });
  });
}
