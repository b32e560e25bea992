// Fills the model folder from the makers' own packages, for machines that reach only part of Hugging Face.
// What this cannot get is left for Trunkline to download from the hub when it starts.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { tsImport } from 'tsx/esm/api';

const { defaultModelsDir, modelPath, writeAtomically } = await tsImport(
  '../packages/inference/src/models/folder.ts',
  import.meta.url,
);

const PACKAGES = [
  {
    model: 'silero-vad',
    requirement: 'silero-vad==6.3',
    sha256: '4ac390372ab796e13051684f3f61bb87e2ee49ed947626285f4d55a19e6a3b90',
    members: { 'model.onnx': 'silero_vad/data/silero_vad.onnx' },
    unpack: unpackWheel,
  },
  {
    model: 'smart-turn',
    requirement: 'pipecat-ai==1.19.0',
    sha256: 'c64cb496400753d764db4695a5ca0fc5d3280d069112ae26d64286c1a9ca2d19',
    members: { 'smart-turn-v3.2-cpu.onnx': 'pipecat/audio/turn/smart_turn/data/smart-turn-v3.2-cpu.onnx' },
    unpack: unpackWheel,
  },
  {
    model: 'kokoro-korean',
    requirement: 'kokoro-js@1.2.1',
    sha256: '1f0d0383ef0349af0bd9440d81dc12abbea3a5392eb645283eda876f537f5860',
    members: Object.fromEntries(
      ['jf_alpha.bin', 'zf_xiaoxiao.bin', 'ef_dora.bin'].map((file) => [file, `package/voices/${file}`]),
    ),
    unpack: unpackNpmPackage,
  },
];

function python(folder, ...args) {
  execFileSync('python3', ['-m', ...args], { cwd: folder, stdio: 'pipe' });
}

/** Nothing of the package is installed or run, so the Python version that it asks for does not matter. */
function unpackWheel({ requirement, sha256 }, folder) {
  writeFileSync(join(folder, 'wanted.txt'), `${requirement} --hash=sha256:${sha256}\n`);
  python(folder, 'pip', 'download', '--no-deps', '--only-binary=:all:', '--ignore-requires-python', '-r', 'wanted.txt');
  const wheel = readdirSync(folder).find((file) => file.endsWith('.whl'));
  python(folder, 'zipfile', '-e', wheel, '.');
}

function unpackNpmPackage({ requirement, sha256 }, folder) {
  const options = { cwd: folder, stdio: 'pipe', encoding: 'utf8' };
  const archive = execFileSync('npm', ['pack', '--silent', requirement], options).trim();
  const found = createHash('sha256')
    .update(readFileSync(join(folder, archive)))
    .digest('hex');
  if (found !== sha256) throw new Error('its checksum is not the pinned one');
  execFileSync('tar', ['xzf', archive], options);
}

const dir = defaultModelsDir();
for (const source of PACKAGES) {
  const { model, requirement } = source;
  const missing = Object.entries(source.members).filter(([file]) => !existsSync(modelPath(dir, model, file)));
  if (missing.length === 0) continue;
  const folder = mkdtempSync(join(tmpdir(), 'trunkline-package-'));
  try {
    source.unpack(source, folder);
    for (const [file, member] of missing) {
      await writeAtomically(modelPath(dir, model, file), async (path) => copyFileSync(join(folder, member), path));
    }
    console.log(`Took ${model} from ${requirement}`);
  } catch (error) {
    const cause = String(error.stderr || error.message)
      .trim()
      .split('\n')
      .at(-1);
    console.log(`${model} will come from Hugging Face, as ${requirement} could not be fetched: ${cause}`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
