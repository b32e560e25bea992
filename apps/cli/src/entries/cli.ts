#!/usr/bin/env node
import { messageOf } from '@trunkline/core/errors';
import { loadChoices } from '../options.ts';
import { program } from '../program.ts';

try {
  await loadChoices(process.argv);
  await program.parseAsync();
} catch (error) {
  process.stderr.write(`trunkline: ${messageOf(error)}\n`, () => process.exit(1));
}
