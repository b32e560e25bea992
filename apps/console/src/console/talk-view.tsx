import { Icon } from '../shared/icon.tsx';
import { Card, PageHeader, Problem } from './parts.tsx';
import { useResource } from './use-api.ts';

/** The link is renewed well before its token expires. */
const RENEW_MS = 60_000;

export function TalkView() {
  const links = useResource<{ agent: string; url: string }[]>('call-links', RENEW_MS);
  return (
    <>
      <PageHeader title="Talk" note={<span class="muted">Opens the call page in a new tab</span>} />
      <Problem error={links.error} />
      <div class="agents">
        {links.value?.map(({ agent, url }) => (
          <Card key={agent} title={agent}>
            <a class="button primary" href={url} target="_blank" rel="noopener" aria-label={`Call ${agent}`}>
              <Icon name="phone" />
              Call
            </a>
          </Card>
        ))}
      </div>
    </>
  );
}
