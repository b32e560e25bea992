import { basic, gatewayControls, gatewaysConfig } from '@trunkline/gateways';

const PASSWORD = 'sixteen:characters';
const LOCAL = { publicUrl: 'http://127.0.0.1:8080', exposed: false, nodeSecret: 'n' };
const PRIVATE = { ...LOCAL, publicUrl: 'http://10.0.0.11:8080', exposed: true };
const PROXIED = { ...PRIVATE, publicUrl: 'https://voice.example.com' };
const via = (hops) => ({ 'x-forwarded-for': hops });

describe.each(['exotel', 'asterisk', 'freeswitch'])('%s', (name) => {
  const controlOf = (config, node) => gatewayControls(gatewaysConfig.parse({ [name]: config }), node).get(name);

  test('does not start on a public address with nothing to check, nor with a list that would see only the proxy', () => {
    expect(() => controlOf({}, PRIVATE)).toThrow(`gateways.${name}: anyone who reaches`);
    expect(() => controlOf({ allow: ['10.0.0.0/8'] }, PROXIED)).toThrow('Set proxies');
    expect(() => controlOf({ password: 'short' }, PRIVATE)).toThrow('16 characters');
  });

  const listed = { allow: ['10.0.0.0/8', '203.0.113.7'] };
  const behindProxy = { ...listed, proxies: ['10.0.0.1', '10.0.0.2'] };
  const password = { authorization: basic('anyone', PASSWORD) };

  test.each([
    ['this machine, with nothing set', true, {}, LOCAL, '127.0.0.1', {}],
    ['a tunnel to this machine', false, {}, LOCAL, '127.0.0.1', via('198.51.100.1')],
    ['a page in a browser on this machine', false, {}, LOCAL, '127.0.0.1', { 'user-agent': 'Mozilla/5.0' }],
    ['the password', true, { password: PASSWORD }, PROXIED, '10.0.0.1', { ...password, ...via('198.51.100.1') }],
    ['another password', false, { password: `${PASSWORD}!` }, PROXIED, '10.0.0.1', password],
    ['no password', false, { password: PASSWORD }, PROXIED, '127.0.0.1', {}],
    [
      'the password from an address off the list',
      false,
      { ...listed, password: PASSWORD },
      PRIVATE,
      '198.51.100.1',
      password,
    ],
    ['a listed address without the password', false, { ...listed, password: PASSWORD }, PRIVATE, '10.0.0.5', {}],
    ['a listed address', true, listed, PRIVATE, '::ffff:10.0.0.5', {}],
    ['a stranger who names a listed address', false, listed, PRIVATE, '198.51.100.1', via('203.0.113.7')],
    [
      'a stranger behind an undeclared proxy in the listed range',
      false,
      listed,
      PRIVATE,
      '10.0.0.1',
      via('198.51.100.1'),
    ],
    ['a listed address behind two proxies', true, behindProxy, PROXIED, '10.0.0.1', via('203.0.113.7, 10.0.0.2')],
    [
      'a stranger behind a proxy who names one',
      false,
      behindProxy,
      PROXIED,
      '10.0.0.1',
      via('203.0.113.7, 198.51.100.1'),
    ],
    ['a proxy that names nobody', false, behindProxy, PROXIED, '10.0.0.1', {}],
    ['a proxy that names no address', false, behindProxy, PROXIED, '10.0.0.1', via('203.0.113.7, unknown')],
  ])('%s is let in: %s', (_who, verdict, config, node, address, headers) => {
    const control = controlOf(config, node);
    const request = { url: `${node.publicUrl}/${name}/answer`, headers, address, body: '' };
    expect([control.readWebhook(request, false), control.readUpgrade(request)].map(Boolean)).toEqual([
      verdict,
      verdict,
    ]);
  });
});
