import { z } from 'zod';

const address = z.strictObject({
  host: z.string().min(1).describe('Host name or IP address.'),
  port: z.int().min(1).max(65_535).describe('TCP port.'),
});

const tls = z.strictObject({
  ca: z.string().optional().describe('PEM text of the authority that signed the server certificate, if it is private.'),
  cert: z.string().optional().describe('PEM text of the client certificate.'),
  key: z.string().optional().describe('PEM text of the client key.'),
  servername: z.string().optional().describe('The name to expect in the server certificate. Default: the host.'),
});

const options = z
  .strictObject({
    host: address.shape.host.optional().describe('The host of a single Redis server.'),
    port: address.shape.port.optional().describe('The port of that server. Default: 6379.'),
    sentinels: z.array(address).min(1).optional().describe('The addresses of Redis Sentinels.'),
    name: z.string().min(1).optional().describe('With sentinels: the name of the master group.'),
    sentinelUsername: z.string().optional().describe('The user for the sentinels themselves.'),
    sentinelPassword: z.string().optional().describe('The password for the sentinels themselves.'),
    cluster: z.array(address).min(1).optional().describe('Some nodes of a Redis Cluster.'),
    username: z.string().optional().describe('The ACL user.'),
    password: z.string().optional().describe('The password.'),
    db: z.int().min(0).optional().describe('The database number. Redis Cluster has only 0.'),
    tls: tls.optional().describe('Turns TLS on, for sentinels too. Use {} with a publicly signed certificate.'),
  })
  .refine(({ host, sentinels, cluster }) => [host, sentinels, cluster].filter(Boolean).length === 1, {
    error: 'give exactly one of host, sentinels and cluster',
  })
  .refine(({ sentinels, name }) => !sentinels || name, { error: 'sentinels need the name of the master group' })
  .refine(({ cluster, db }) => !cluster || !db, { error: 'Redis Cluster has only database 0' });

export const redisConfig = z
  .union([z.url({ protocol: /^rediss?$/, error: 'expected a URL such as redis://127.0.0.1:6379' }), options])
  .describe(
    'Redis, which joins nodes into a cluster: a redis:// or rediss:// URL, or options for Sentinel and Cluster.',
  );

export type RedisConfig = z.infer<typeof redisConfig>;
