import { fetchModels } from '@trunkline/inference/download-progress';
import {
  DEFAULT_MODELS,
  defaultModelsDir,
  downloadSize,
  MODEL_NAMES,
  MODELS,
  type Model,
  type ModelName,
  missingFiles,
  TOKEN_VARIABLE,
} from '@trunkline/inference/models';
import { Argument, Command } from 'commander';
import { wholeNumber } from '../options.ts';
import { table } from '../table.ts';

const DEFAULTS: ModelName[] = Object.values(DEFAULT_MODELS);
const MIN_TOKEN_LENGTH = 16;

interface FolderOptions {
  readonly dir?: string | undefined;
  readonly config?: string | undefined;
}

/** A command that works on a model folder. */
const folderCommand = (name: string) =>
  new Command(name)
    .option('-c, --config <file>', 'the config whose modelsDir is the model folder')
    .option(
      '--dir <folder>',
      "the model folder (default: the config's modelsDir, TRUNKLINE_MODELS_DIR, or the user's cache)",
    );

/** The folder that `serve` would use here, unless `--dir` names another. */
async function findModelsDir({ dir, config }: FolderOptions): Promise<string> {
  if (dir !== undefined) return dir;
  const { findConfigFile, runLoader } = await import('@trunkline/config/load');
  const file = findConfigFile(config);
  if (!file) return defaultModelsDir();
  const named = await runLoader<string | null>('models-dir', { file, overrides: {} }).catch(({ message }) =>
    Promise.reject(new Error(`${message}\nTo do without the config, name the model folder with --dir.`)),
  );
  return named ?? defaultModelsDir();
}

const namesArgument = (description: string) => new Argument('[names...]', description).choices(MODEL_NAMES);

const list = folderCommand('list')
  .description('List the local models, and which of them are on disk')
  .option('--json', 'print JSON')
  .addHelpText('after', '\nExample:\n  trunkline models list --json')
  .action(async ({ json, ...options }: FolderOptions & { json?: boolean }) => {
    const dir = await findModelsDir(options);
    const models = MODEL_NAMES.map((name) => {
      const model: Model = MODELS[name];
      const { role, licence, package: source } = model;
      return {
        ...{ name, role, default: DEFAULTS.includes(name), bytes: downloadSize(model), licence },
        repository: 'repository' in model ? model.repository : undefined,
        package: source && `${source.registry}: ${source.name} ${source.version}`,
        downloaded: missingFiles(dir, name).length === 0,
      };
    });
    if (json) return console.log(JSON.stringify({ dir, models }, null, 2));
    const rows = models.map((model) => [
      model.default ? `${model.name} *` : model.name,
      model.role,
      Math.ceil(model.bytes / 1e6),
      model.licence,
      model.downloaded ? 'yes' : 'no',
    ]);
    console.log(table(['MODEL', 'ROLE', 'MB', 'LICENCE', 'ON DISK'], rows));
    console.log(`\n* the default for its role\nFolder: ${dir}`);
  });

const download = folderCommand('download')
  .description('Download and build models ahead of their first use')
  .addArgument(namesArgument('the models; without any, the default of each role'))
  .addHelpText('after', '\nExample:\n  trunkline models download silero-vad moonshine-base --dir ./models')
  .action(async (names: ModelName[], options: FolderOptions) => {
    const dir = await findModelsDir(options);
    const wanted = names.length > 0 ? names : DEFAULTS;
    await fetchModels(wanted, dir);
    const { buildModels } = await import('@trunkline/inference/engine');
    await buildModels(wanted, dir, (name) => console.error(`Building ${name}`));
    console.log(`In ${dir}: ${wanted.join(', ')}`);
  });

const serve = folderCommand('serve')
  .description(`Run the local models for nodes on other machines, which must present the token in ${TOKEN_VARIABLE}`)
  .addArgument(namesArgument('models to download first; others are downloaded when a node asks for them'))
  .option('--host <address>', 'the address to listen on', '127.0.0.1')
  .option('--port <number>', 'the port to listen on', Number, 7070)
  .option('--threads <count>', 'cores that one run of a model may use', Number, 1)
  .option('--execution-provider <name>', "ONNX Runtime's execution provider", 'cpu')
  .addHelpText(
    'after',
    `\nExample:\n  ${TOKEN_VARIABLE}=$(cat token.txt) trunkline models serve --host 10.0.0.5 --threads 4`,
  )
  .action(async (names: ModelName[], options: FolderOptions, command: Command) => {
    const [{ z }, { runtimeConfig }] = await Promise.all([import('zod'), import('@trunkline/inference/client')]);
    const serveOptions = z.object({
      ...runtimeConfig.shape,
      host: z.string(),
      port: z.int().min(0).max(65535),
    });
    const parsed = serveOptions.safeParse(options);
    if (!parsed.success) return command.error(z.prettifyError(parsed.error));
    const { host, port, ...runtime } = parsed.data;
    const token = process.env[TOKEN_VARIABLE] ?? '';
    if (token.length < MIN_TOKEN_LENGTH) {
      command.error(
        `Set ${TOKEN_VARIABLE} to a secret of ${MIN_TOKEN_LENGTH} characters or more, such as \`openssl rand -hex 16\` prints.`,
      );
    }
    const dir = await findModelsDir(options);
    await fetchModels(names, dir);
    const { InferenceServer } = await import('@trunkline/inference/engine');
    const boundPort = await new InferenceServer({ modelsDir: dir, ...runtime })
      .listenOnPort(host, port, token)
      .catch((error) => command.error(`${error.message}. Choose another --host or --port.`));
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => process.exit(0));
    console.log(`Serving local models at ws://${host.includes(':') ? `[${host}]` : host}:${boundPort}`);
  });

const compare = new Command('compare')
  .description("Play the same turns through the config's providers, and print their speed beside their cost")
  .option('-c, --config <file>', 'the config whose providers and records.prices are used')
  .option('--agent <names...>', "only these agents' providers")
  .option('--say <questions...>', "the caller's words, spoken by a local voice")
  .option('--in <files...>', "WAV recordings of the caller's words, in place of that voice")
  .option('--turns <count>', 'turns for each provider, all of them billed', wholeNumber(1, 1000), 10)
  .option('--json', 'print JSON')
  .addHelpText('after', '\nExample:\n  trunkline models compare --say "Are you open on Sunday?" --turns 20')
  .action(async (options) => (await import('../actions/run-comparison.ts')).runComparison(options));

export const modelsCommand = new Command('models')
  .description('List, download and serve the local models, and compare providers')
  .addCommand(list, { isDefault: true })
  .addCommand(download)
  .addCommand(serve)
  .addCommand(compare)
  .addHelpText('after', '\nExample:\n  trunkline models download');
