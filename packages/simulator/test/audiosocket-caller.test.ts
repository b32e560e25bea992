import { once } from 'node:events';
import { createServer } from 'node:net';
import { audioSocketDialer, Caller } from '../src/index.ts';

test('a caller can hang up on a bot that never answers the dialplan', async () => {
  const bot = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
  await once(bot, 'listening');
  const caller = new Caller(audioSocketDialer(`tcp://127.0.0.1:${bot.address().port}`, { ask: {} }));
  await once(bot, 'connection');
  expect(await caller.hangUp()).toEqual({ reason: 'caller_hung_up' });
  bot.close();
});
