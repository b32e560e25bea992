// Preloaded into every process of the server. SIGUSR2 collects garbage, and writes what is left to census-PID.json.
const { writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { setFlagsFromString } = require('node:v8');
const { runInNewContext } = require('node:vm');
const { isMainThread } = require('node:worker_threads');

/** The period of each. Needs --expose-internals. `getActiveResourcesInfo` leaves out the timers that do not keep a process alive. */
function pendingTimers() {
  const periods = [];
  for (const list of Object.values(require('internal/timers').timerListMap)) {
    for (let timer = list._idleNext; timer && timer !== list; timer = timer._idleNext) {
      // Node keeps its HTTP Date header until the next whole second, so that timer is there or not by chance.
      if (timer._onTimeout?.name !== 'resetCache') periods.push(list.msecs);
    }
  }
  return periods;
}

if (isMainThread) {
  process.on('SIGUSR2', () => {
    setFlagsFromString('--expose-gc');
    runInNewContext('gc')();
    const census = { timers: pendingTimers(), heapBytes: process.memoryUsage().heapUsed };
    writeFileSync(join(tmpdir(), `census-${process.pid}.json`), JSON.stringify(census));
  });
}
