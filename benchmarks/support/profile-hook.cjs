// Preloaded into every process and thread of the server. SIGUSR2 starts a CPU profile of each thread of a process;
// the next one writes them to TRUNKLINE_PROFILES.
const { renameSync, writeFileSync } = require('node:fs');
const { Session } = require('node:inspector');
const { basename, join } = require('node:path');
const { BroadcastChannel, isMainThread, threadId } = require('node:worker_threads');

const threads = new BroadcastChannel('profile');
let session;

function toggle() {
  if (!session) {
    session = new Session();
    session.connect();
    session.post('Profiler.enable');
    session.post('Profiler.start');
    return;
  }
  session.post('Profiler.stop', (_error, { profile }) => {
    const name = isMainThread ? basename(process.argv[1], '.js') : `thread${threadId}`;
    const file = join(process.env.TRUNKLINE_PROFILES, `${name}-${process.pid}`);
    writeFileSync(file, JSON.stringify(profile));
    renameSync(file, `${file}.cpuprofile`);
  });
}

threads.onmessage = toggle;
threads.unref();
if (isMainThread) {
  process.on('SIGUSR2', () => {
    threads.postMessage('toggle');
    toggle();
  });
}
