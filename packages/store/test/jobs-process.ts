// The jobs process, with a stand-in for the agent's LLM.
import { recordsConfig } from '../src/index.ts';
import { runJobs } from '../src/jobs/run.ts';

const { records, ...options } = JSON.parse(process.argv[2]);
const write = (fields, message) => console.log(JSON.stringify({ ...fields, message }));

await runJobs({
  ...options,
  records: recordsConfig.parse(records),
  log: { info: write, warn: write, error: write },
  async summarise({ transcript }) {
    if (transcript[0].text.includes('unsummarisable')) throw new Error('the model is down');
    return `The caller said: ${transcript[0].text}`;
  },
});
process.exit(0);
