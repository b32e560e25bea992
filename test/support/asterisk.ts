import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { makeFolder } from './cluster.ts';
import { until } from './until.ts';

const PROGRAM = spawnSync('sh', ['-c', 'command -v asterisk'], { encoding: 'utf8' }).stdout.trim();
const LIBRARY = join(dirname(PROGRAM), '../lib');
const MODULES = `res_sorcery_config res_timing_timerfd res_http_websocket res_websocket_client chan_websocket res_curl
  res_clioriginate pbx_config app_dial app_exec app_playback app_senddtmf app_verbose bridge_simple codec_ulaw
  codec_resample format_pcm func_callerid func_curl func_cut func_strings func_uri`.split(/\s+/);

/** An Asterisk that listens on no port. `filesIn` is given its folder. */
export async function startAsterisk(filesIn) {
  const folder = makeFolder();
  const own = 'astetcdir astvarlibdir astdbdir astkeydir astdatadir astspooldir astrundir astlogdir astcachedir'.split(
    ' ',
  );
  const files = {
    'asterisk.conf': `[directories]\nastmoddir => ${LIBRARY}/asterisk/modules\n${own.map((key) => `${key} => ${folder}\n`).join('')}`,
    'modules.conf': `[modules]\nautoload = no\n${MODULES.map((name) => `load = ${name}.so\n`).join('')}`,
    'logger.conf': '[logfiles]\nlog => verbose,warning,error\n',
    'stasis.conf': '',
    ...filesIn(folder),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  const env = { ...process.env, LD_LIBRARY_PATH: LIBRARY };
  const config = ['-C', join(folder, 'asterisk.conf')];
  const child = spawn(PROGRAM, [...config, '-f', '-v'], { env, stdio: 'ignore' });
  const exited = once(child, 'exit');
  const asterisk = {
    log: () => readFileSync(join(folder, 'log'), 'utf8'),
    command: (text) => promisify(execFile)(PROGRAM, [...config, '-rx', text], { env }),
    async close() {
      child.kill('SIGKILL');
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await until(() => asterisk.command('core waitfullybooted')).catch((error) =>
    asterisk.close().then(() => Promise.reject(error)),
  );
  return asterisk;
}
