type Transfers = Readonly<Record<string, string>>;

/**
 * Resolves `to` to a destination: the one with that name, or a number that equals an entry or matches an entry that
 * ends in `*`.
 */
export function destinationOf(transfers: Transfers, to: string): string | undefined {
  const named = Object.hasOwn(transfers, to) ? transfers[to] : undefined;
  if (named) return named.endsWith('*') ? undefined : named;
  const number = to.replace(/[ ().-]/g, '');
  const allowed = Object.values(transfers).some((entry) =>
    entry.endsWith('*') ? /^\+\d{7,15}$/.test(number) && number.startsWith(entry.slice(0, -1)) : entry === number,
  );
  return allowed ? number : undefined;
}

/** Describes the allowed destinations, in words that a model or a programmer can act on. */
export function describeDestinations(transfers: Transfers): string {
  const choices = Object.entries(transfers).map(([name, to]) =>
    to.endsWith('*') ? `a whole number that starts with ${to.slice(0, -1)}` : `"${name}"`,
  );
  return choices.join(', ') || 'nothing, since the agent has no transfers';
}
