/** Chooses the agent for a call that names none: the one with the called number, the only one, or else "default". */
export function agentAnswering(
  to: string,
  agents: Iterable<[string, { readonly numbers: readonly string[] }]>,
): string {
  const all = [...agents];
  const called = to.replace(/\D/g, '');
  const [name = 'default'] = all.find(([, { numbers }]) => all.length === 1 || numbers.includes(called)) ?? [];
  return name;
}
