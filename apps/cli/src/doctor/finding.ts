export interface Finding {
  /** With a `problem`, calls would fail. */
  readonly status: 'ok' | 'warning' | 'problem';
  readonly subject: string;
  readonly detail: string;
  readonly fix?: string;
}
