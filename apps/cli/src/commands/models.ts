import {
  DEFAULT_MODELS,
  defaultModelsDir,
  MODEL_NAMES,
  MODELS,
  type ModelName,
  missingFiles,
  TOKEN_VARIABLE,
  totalSize,
} from '@trunkline/inference/models';
import { Argument, Command, Option } from 'commander';
import { wholeNumber } from '../calling/options.ts';
import { fetchModels } from '../model-progress.ts';
import { table } from '../table.ts';

const DEFAULTS: ModelName[] = Object.values(DEFAULT_MODELS);
const MIN_TOKEN_LENGTH = 16;

const dirOption = () =>
  new Option('--dir <folder>', 'the model folder').default(
    defaultModelsDir(),
    "TRUNKLINE_MODELS_DIR, or the user's cache",
  );
const namesArgument = (description: string) => new Argument('[names...]', description).choices(MODEL_NAMES);

const list = new Command('list')
  .description('List the local models, and which of them are on disk')
  .addOption(dirOption())
  .option('--json', 'print JSON')
  .addHelpText('after', '\nExample:\n  trunkline models list --json')
  .action(({ dir, json }: { dir: string; json?: boolean }) => {
    const models = MODEL_NAMES.map((name) => {
      const { role, licence, repository, files } = MODELS[name];
      const downloaded = missingFiles(dir, name).length === 0;
      return { name, role, default: DEFAULTS.includes(name), bytes: totalSize(files), licence, repository, downloaded };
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

const download = new Command('download')
  .description('Download and build models ahead of their first use')
  .addArgument(namesArgument('the models; without any, the default of each role'))
  .addOption(dirOption())
  .addHelpText('after', '\nExample:\n  trunkline models download silero-vad moonshine-base --dir ./models')
  .action(async (names: ModelName[], { dir }: { dir: string }) => {
    const wanted = names.length > 0 ? names : DEFAULTS;
    await fetchModels(wanted, dir);
    const { buildModels } = await import('@trunkline/inference/engine');
    await buildModels(wanted, dir, (name) => console.error(`Building ${name}`));
    console.log(`In ${dir}: ${wanted.join(', ')}`);
  });

const serve = new Command('serve')
  .description(`Run the local models for nodes on other machines, which must present the token in ${TOKEN_VARIABLE}`)
  .addArgument(namesArgument('models to download first; others are downloaded when a node asks for them'))
  .addOption(dirOption())
  .option('--host <address>', 'the address to listen on', '127.0.0.1')
  .option('--port <number>', 'the port to listen on', Number, 7070)
  .option('--threads <count>', 'cores that one run of a model may use', Number, 1)
  .option('--execution-provider <name>', "ONNX Runtime's execution provider", 'cpu')
  .addHelpText(
    'after',
    `\nExample:\n  ${TOKEN_VARIABLE}=$(cat token.txt) trunkline models serve --host 10.0.0.5 --threads 4`,
  )
  .action(async (names: ModelName[], options: unknown, command: Command) => {
    const [{ z }, { runtimeConfig }] = await Promise.all([import('zod'), import('@trunkline/inference/client')]);
    const serveOptions = z.object({
      ...runtimeConfig.shape,
      dir: z.string(),
      host: z.string(),
      port: z.int().min(0).max(65535),
    });
    const parsed = serveOptions.safeParse(options);
    if (!parsed.success) return command.error(z.prettifyError(parsed.error));
    const { dir, host, port, ...runtime } = parsed.data;
    const token = process.env[TOKEN_VARIABLE] ?? '';
    if (token.length < MIN_TOKEN_LENGTH) {
      command.error(
        `Set ${TOKEN_VARIABLE} to a secret of ${MIN_TOKEN_LENGTH} characters or more, such as \`openssl rand -hex 16\` prints.`,
      );
    }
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
  .action(async (options) => (await import('../trials/run-comparison.ts')).runComparison(options));

export const modelsCommand = new Command('models')
  .description('List, download and serve the local models, and compare providers')
  .addCommand(list, { isDefault: true })
  .addCommand(download)
  .addCommand(serve)
  .addCommand(compare)
  .addHelpText('after', '\nExample:\n  trunkline models download');
