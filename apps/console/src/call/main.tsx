import { render } from 'preact';
import { takeToken } from '../shared/token.ts';
import { CallPage } from './call-page.tsx';

const PARAMETER_PREFIX = 'param.';

const query = new URLSearchParams(location.search);
const parameters = [...query]
  .filter(([name]) => name.startsWith(PARAMETER_PREFIX))
  .map(([name, value]) => [name.slice(PARAMETER_PREFIX.length), value]);

takeToken();
addEventListener('hashchange', takeToken);

render(
  <CallPage
    options={{
      url: new URL('.', location.href).href,
      agent: query.get('agent') ?? undefined,
      token: takeToken,
      parameters: Object.fromEntries(parameters),
      workletUrl: 'microphone-worklet.js',
    }}
  />,
  document.body,
);
