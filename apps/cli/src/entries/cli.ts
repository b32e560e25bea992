#!/usr/bin/env node
import { messageOf } from '@trunkline/core/errors';
import { program } from '../program.ts';

try {
  await program.parseAsync();
} catch (error) {
  process.stderr.write(`trunkline: ${messageOf(error)}\n`, () => process.exit(1));
}
