import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import type { AgentEntry } from '../generation.ts';
import type { Node } from '../node.ts';
import { type Route, route } from './route.ts';

const NAME = /^[\w.:-]{1,100}$/;

type Agents = ReadonlyMap<string, AgentEntry>;

/** An agent function chooses its providers in the call, so beside one any name may be in use. */
function mayBeUsed(agents: Agents, name: string): boolean {
  return [...agents.values()].some(({ lineups }) =>
    lineups
      ? lineups.some(({ stage, names }) => names.some((own) => name === own || name === `${stage}:${own}`))
      : NAME.test(name),
  );
}

function checkNoneStranded(agents: Agents, alreadyOff: readonly string[], name: string): void {
  for (const [agent, { lineups = [] }] of agents) {
    for (const { stage, names } of lineups) {
      const allIn = (off: readonly string[]) =>
        names.every((own) => off.includes(own) || off.includes(`${stage}:${own}`));
      if (!allIn([...alreadyOff, name]) || allIn(alreadyOff)) continue;
      const message = `That would leave agent ${agent} with no ${stage} provider. List another, or switch one on.`;
      throw new HTTPException(409, { message });
    }
  }
}

export function providerRoutes(node: Node): Route[] {
  return [
    route(
      'PUT',
      '/v1/providers/:name',
      {
        operationId: 'switchProvider',
        summary: 'Switch a provider off or on in the whole cluster, as NAME or STAGE:NAME',
        body: z.strictObject({ enabled: z.boolean() }),
        answer: 'ProviderSwitch',
        refusals: { 404: 'No agent uses it.', 409: 'It is the last provider that some stage has left.' },
      },
      async ({ params: { name }, body: { enabled } }) => {
        const { agents } = node.fleet.generation;
        const off = node.directory.disabledProviders();
        // A switch outlives the config that it was set for.
        if (!off.includes(name) && !mayBeUsed(agents, name))
          throw new HTTPException(404, { message: 'No agent uses a provider of that name.' });
        if (!enabled) checkNoneStranded(agents, off, name);
        await node.directory.setProviderDisabled(name, !enabled);
        node.shareDisabledProviders();
        return { name, enabled };
      },
    ),
  ];
}
