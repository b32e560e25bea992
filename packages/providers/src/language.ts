/** Returns the primary subtag of a language tag, such as `pt` for `pt-BR`. */
export function primaryLanguage(tag: string): string {
  return tag.replace(/[-_].*/, '').toLowerCase();
}
