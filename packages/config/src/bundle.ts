import { tmpdir } from 'node:os';
import { dirname, join, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { distPath } from '@trunkline/process/child';
import { type BuildFailure, build, type Plugin, transform } from 'esbuild';
import { readText } from './text-file.ts';

const RESOLVING = Symbol('resolving');

/** Packages are not bundled. They are imported by absolute path, because the snapshot runs from a temporary folder. */
const leavePackages: Plugin = {
  name: 'leave-packages',
  setup(bundler) {
    bundler.onResolve({ filter: /^trunkline$/ }, () => ({
      path: pathToFileURL(distPath('index.js')).href,
      external: true,
    }));
    bundler.onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir, importer, pluginData }) => {
      if (pluginData === RESOLVING) return undefined;
      const found = await bundler.resolve(path, { kind, resolveDir, importer, pluginData: RESOLVING });
      if (found.external || !found.path.includes(`${sep}node_modules${sep}`)) return undefined;
      return { path: kind === 'require-call' ? found.path : pathToFileURL(found.path).href, external: true };
    });
  },
};

/** Keeps `import.meta` and `__dirname` pointing at each source file, not at the bundle. */
const keepLocations: Plugin = {
  name: 'keep-locations',
  setup(bundler) {
    bundler.onLoad({ filter: /\.[cm]?[jt]s$/ }, async ({ path }) => {
      const source = await readText(path);
      if (!/import\.meta|__dirname|__filename/.test(source)) return undefined;
      const [file, folder] = [JSON.stringify(path), JSON.stringify(dirname(path))];
      const define = {
        'import.meta.url': JSON.stringify(pathToFileURL(path).href),
        'import.meta.filename': file,
        'import.meta.dirname': folder,
        __filename: file,
        __dirname: folder,
      };
      return {
        contents: (await transform(source, { loader: 'ts', define, sourcefile: path, sourcemap: 'inline' })).code,
      };
    });
  },
};

/** Joins a config module and all of the user's own files that it imports into one module. */
export async function bundleModule(file: string): Promise<{ code: string; files: string[] }> {
  try {
    const { outputFiles, metafile } = await build({
      entryPoints: [file],
      // This file is never written. Source maps are relative to its path, so the path is as deep as the snapshot's will
      // be.
      outfile: join(tmpdir(), 'snapshot', 'config.mjs'),
      write: false,
      metafile: true,
      bundle: true,
      format: 'esm',
      platform: 'node',
      target: `node${process.versions.node}`,
      // Resolve as Node does, not as a bundler would.
      conditions: [],
      mainFields: ['main'],
      loader: { '.md': 'text', '.txt': 'text' },
      banner: { js: `const require = process.getBuiltinModule('module').createRequire(${JSON.stringify(file)});` },
      sourcemap: 'inline',
      sourcesContent: false,
      plugins: [leavePackages, keepLocations],
      logLevel: 'silent',
    });
    const files = Object.keys(metafile.inputs).map((input) => resolve(input));
    return { code: outputFiles.map((output) => output.text).join(''), files };
  } catch (cause) {
    const [first] = (cause as Partial<BuildFailure>).errors ?? [];
    if (!first) throw cause;
    // A syntax error quotes the unexpected string, which may be a secret.
    const text = first.text.replace(/(found|Unexpected) "(\\"|['`]).*/s, '$1 a string');
    throw new Error(first.location ? `${first.location.file}:${first.location.line}: ${text}` : text, { cause });
  }
}
