import type { JsonObject } from '@trunkline/core';
import type { Tool } from '../contracts/tools.ts';
import { LocalOnlyPolicy } from '../routing/local-only-policy.ts';
import type { CallContext } from '../session/context.ts';
import { Keypad } from '../tools/keypad.ts';
import { ToolRunner } from '../tools/tool-runner.ts';

/** What every reply of a call works with. */
export class Equipment {
  readonly context: CallContext;
  readonly localOnlyPolicy: LocalOnlyPolicy;
  readonly keypad: Keypad;
  readonly tools: ToolRunner;

  /** Throws if the call must stay local and the agent is not. */
  constructor(context: CallContext) {
    this.context = context;
    this.localOnlyPolicy = new LocalOnlyPolicy(context);
    this.keypad = new Keypad(context);
    this.tools = new ToolRunner(context, this.keypad);
  }

  /** The agent's own tools, and those of its MCP servers. */
  async listTools(): Promise<readonly Tool[]> {
    const { tools, moreTools } = this.context.agent;
    return moreTools ? [...tools, ...(await moreTools())] : tools;
  }

  /** What of it a snapshot holds. */
  memory(): JsonObject {
    return {
      tools: this.tools.memory(),
      ...(this.localOnlyPolicy.active && { localOnly: true }),
      ...(this.keypad.confidential && { confidential: true }),
    };
  }

  /** Unless the call is `over`, it is moving, and the next process accounts for the running tools. */
  close(over: boolean): void {
    this.keypad.close();
    if (over) this.tools.abandon();
  }
}
