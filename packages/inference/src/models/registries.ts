import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'ini';
import type { ModelHost } from './download.ts';

// Package registries are reached as the user has set up pip and npm to reach them. Neither program has to be there.

type Settings = Record<string, string | undefined>;

function readIni(path: string | undefined) {
  try {
    return path ? parse(readFileSync(path, 'utf8')) : {};
  } catch {
    // Most of these files do not exist, and pip and npm themselves skip a file that they cannot read.
    return {};
  }
}

/** Such as `PIP_INDEX_URL` for the setting `index-url`. */
function fromEnvironment(prefix: RegExp): Settings {
  const variables = Object.entries(process.env).filter(([name, value]) => prefix.test(name) && value);
  return Object.fromEntries(
    variables.map(([name, value]) => [name.replace(prefix, '').toLowerCase().replaceAll('_', '-'), value]),
  );
}

export function pythonIndex(): ModelHost {
  const { PIP_CONFIG_FILE, UV_DEFAULT_INDEX, XDG_CONFIG_HOME } = process.env;
  const files = [
    '/etc/xdg/pip/pip.conf',
    '/etc/pip.conf',
    join(homedir(), '.pip/pip.conf'),
    join(homedir(), 'ModelCache/Application Support/pip/pip.conf'),
    join(XDG_CONFIG_HOME || join(homedir(), '.config'), 'pip/pip.conf'),
    PIP_CONFIG_FILE,
  ].map(readIni);
  const sections = ['global', 'install'].flatMap((section) => files.map((file) => file[section]));
  const settings: Settings = Object.assign({}, ...sections, fromEnvironment(/^PIP_/));
  const url = settings['index-url'] || UV_DEFAULT_INDEX || 'https://pypi.org/simple';
  return { url, proxy: settings.proxy, caFile: settings.cert };
}

export function npmRegistry(): ModelHost {
  const variables = fromEnvironment(/^npm_config_/i);
  const files = [variables.globalconfig, variables.userconfig ?? join(homedir(), '.npmrc'), '.npmrc'].map(readIni);
  const settings: Record<string, unknown> = Object.assign({}, ...files, variables);
  const setting = (name: string) => {
    const value = settings[name];
    if (typeof value !== 'string') return undefined;
    return value.replace(/\$\{(\w+)\??\}/g, (_, variable) => process.env[variable] ?? '');
  };
  const url = setting('registry') || 'https://registry.npmjs.org';
  /** A credential is set for the start of an address, as in `//example.com/npm/:_authToken`. The longest counts. */
  const credential = (name: string) => {
    const address = `${url.replace(/^\w+:|\/+$/g, '')}/`;
    const [key] = Object.keys(settings)
      .filter((key) => key.endsWith(`/:${name}`) && address.startsWith(key.slice(0, -name.length - 1)))
      .sort((a, b) => b.length - a.length);
    return key && setting(key);
  };
  const [token, basic] = [credential('_authToken'), credential('_auth')];
  return {
    url,
    authorization: token ? `Bearer ${token}` : basic && `Basic ${basic}`,
    proxy: setting('https-proxy') || setting('proxy'),
    caFile: setting('cafile'),
  };
}
