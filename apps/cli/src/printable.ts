/** What was said on a call is text: a control character in it must not drive the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}+/gu, ' ');
}
