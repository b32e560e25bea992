import { Command } from 'commander';

export const schemaCommand = new Command('schema')
  .description('Print the JSON Schema of a YAML or JSON config, for editors.')
  .addHelpText('after', '\nExample:\n  trunkline schema > trunkline.schema.json')
  .action(async () => {
    const { configJsonSchema } = await import('@trunkline/sdk/runtime');
    console.log(JSON.stringify(configJsonSchema(), null, 2));
  });
