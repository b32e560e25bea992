import { useState } from 'preact/hooks';
import { Brand } from '../shared/icon.tsx';
import { keepToken } from '../shared/token.ts';
import { ApiError, request } from './api.ts';
import { Problem } from './parts.tsx';
import { useAction } from './use-api.ts';

export function SignIn({ onSignedIn }: { onSignedIn(): void }) {
  const [token, setToken] = useState('');
  const attempt = useAction(async () => {
    keepToken(token.trim());
    await request('node');
    onSignedIn();
  });
  const refused = attempt.error instanceof ApiError && attempt.error.status === 401;

  function submit(event: Event): void {
    event.preventDefault();
    void attempt.run();
  }

  return (
    <main class="sign-in">
      <form class="card" onSubmit={submit}>
        <Brand />
        <h1>Sign in to the console</h1>
        <label>
          Admin token
          <input
            type="password"
            required
            autofocus
            value={token}
            onInput={(event) => setToken(event.currentTarget.value)}
          />
        </label>
        <Problem error={refused ? new Error('That is not the admin token.') : attempt.error} />
        <button type="submit" class="button primary" disabled={attempt.running}>
          Sign in
        </button>
        <p class="muted">
          It is <code>admin.token</code> in the config, or else a generated one in the data folder.
        </p>
      </form>
    </main>
  );
}
