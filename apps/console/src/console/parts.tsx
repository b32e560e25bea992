import type { ComponentChildren } from 'preact';
import { useEffect, useId, useRef } from 'preact/hooks';

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Problem({ error }: { error: Error | undefined }) {
  return error ? (
    <p class="alert" role="alert">
      {error.message}
    </p>
  ) : null;
}

export function PageHeader({
  title,
  note,
  children,
}: {
  title: string;
  note?: ComponentChildren;
  children?: ComponentChildren;
}) {
  useEffect(() => {
    document.title = `${title} · Trunkline`;
  }, [title]);
  return (
    <header class="page-header">
      <h1>{title}</h1>
      {note}
      <div class="actions">{children}</div>
    </header>
  );
}

export function Card({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** A column's heading. A leading `#` aligns it as numbers, and a trailing `?` hides it on a phone. */
export function Table({ columns, children }: { columns: string[]; children: ComponentChildren }) {
  return (
    <table>
      <thead>
        <tr>
          {columns.map((column) => (
            <th
              key={column}
              scope="col"
              class={`${column.startsWith('#') ? 'number' : ''} ${column.endsWith('?') ? 'wide' : ''}`}
            >
              {column.replace(/^#|\?$/g, '')}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

export function Facts({ facts }: { facts: [name: string, value: ComponentChildren][] }) {
  return (
    <dl class="facts">
      {facts.map(([name, value]) =>
        value === undefined || value === '' ? null : (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ),
      )}
    </dl>
  );
}

interface ConfirmProps {
  label: string;
  question: string;
  children: ComponentChildren;
  dangerous?: boolean;
  disabled?: boolean;
  onConfirm(): void;
}

/** A button that asks first. `children` say what will happen. */
export function ConfirmButton({ label, question, children, dangerous, disabled = false, onConfirm }: ConfirmProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const confirm = () => {
    dialog.current?.close();
    onConfirm();
  };
  return (
    <>
      <button
        type="button"
        class={`button ${dangerous ? 'danger' : ''}`}
        disabled={disabled}
        onClick={() => dialog.current?.showModal()}
      >
        {label}
      </button>
      <dialog ref={dialog} aria-labelledby={titleId}>
        <h2 id={titleId}>{question}</h2>
        <p class="muted">{children}</p>
        <div class="actions">
          <button type="button" class="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="button" class={`button primary ${dangerous ? 'danger' : ''}`} onClick={confirm}>
            {label}
          </button>
        </div>
      </dialog>
    </>
  );
}
