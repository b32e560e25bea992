import type { NodeView } from '@trunkline/dispatcher';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Brand, Icon } from '../shared/icon.tsx';
import { takeToken } from '../shared/token.ts';
import { session, signOut } from './api.ts';
import { CallView } from './call/call-view.tsx';
import { LiveCalls } from './calls/live-calls.tsx';
import { PastCalls } from './calls/past-calls.tsx';
import { ClusterView } from './cluster/cluster-view.tsx';
import { SignIn } from './sign-in.tsx';
import { TalkView } from './talk-view.tsx';
import { type Resource, useResource } from './use-api.ts';

const TABS = [
  { path: '', label: 'Cluster', icon: 'servers' },
  { path: 'live', label: 'Live calls', icon: 'pulse' },
  { path: 'past', label: 'Past calls', icon: 'clock' },
  { path: 'talk', label: 'Talk', icon: 'phone' },
] as const;

function View({ tab, callId, node }: { tab: string; callId: string | undefined; node: Resource<NodeView> }) {
  if (callId) return <CallView key={callId} id={callId} />;
  if (tab === 'live') return <LiveCalls />;
  if (tab === 'past') return <PastCalls />;
  if (tab === 'talk') return <TalkView />;
  return node.value ? <ClusterView node={node.value} refreshNode={node.refresh} /> : null;
}

function Shell() {
  const [, tab = '', callId] = location.hash.split('/');
  const node = useResource<NodeView>('node', 1000);
  const main = useRef<HTMLElement>(null);

  useLayoutEffect(() => {
    // As when a page loads, a keyboard or a screen reader goes on from the top of the new view.
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [tab, callId]);

  return (
    <div class="shell">
      <header class="top-bar">
        <Brand />
        <nav aria-label="Views">
          {TABS.map(({ path, label, icon }) => (
            <a key={path} href={`#/${path}`} aria-current={path === tab ? 'page' : undefined}>
              <Icon name={icon} />
              {label}
            </a>
          ))}
        </nav>
        <button type="button" class="muted" onClick={signOut}>
          Sign out
        </button>
      </header>
      <main ref={main} tabIndex={-1}>
        {node.error && (
          <p class="alert" role="alert">
            {node.value?.draining ? 'This node has drained and stopped.' : node.error.message} Trying again…
          </p>
        )}
        <View tab={tab} callId={callId} node={node} />
      </main>
    </div>
  );
}

export function App() {
  const [, setVersion] = useState(0);
  const update = () => setVersion((version) => version + 1);
  useLayoutEffect(() => {
    addEventListener('hashchange', update);
    session.addEventListener('signed-out', update);
  }, []);
  return takeToken() ? <Shell /> : <SignIn onSignedIn={update} />;
}
