import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, afterEach, describe, expect, it, vi } from 'vitest';
import { ApiClient } from '../../../lib/adapters/kubernetes/api-client.ts';
import { eksConnection } from '../../../lib/adapters/kubernetes/eks-connection.ts';
import { kubeconfigConnection } from '../../../lib/adapters/kubernetes/kubeconfig.ts';
import { UserError } from '../../../lib/model/values/errors.ts';
import { loopbackCertificate } from '../../../sandbox/kubernetes/loopback-certificate.ts';

const [certificate, retired] = await Promise.all([loopbackCertificate(), loopbackCertificate()]);
const server = createServer(certificate, ({ url, headers, socket }, reply) =>
  reply.end(JSON.stringify({ url, authorization: headers.authorization, port: socket.remotePort })),
);
await once(server.listen(0, '127.0.0.1'), 'listening');
const endpoint = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
const folder = mkdtempSync(join(tmpdir(), 'dovetail-kubeconfig-'));

afterEach(() => vi.unstubAllEnvs());
afterAll(() => {
  server.close().closeAllConnections();
  rmSync(folder, { recursive: true });
});

function file(name: string, content: string) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** A kubeconfig whose cluster, user and context all have this name. */
function kubeconfig(name: string, user: object, url = endpoint) {
  const config = {
    clusters: [{ name, cluster: { server: url, 'certificate-authority-data': btoa(certificate.cert) } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
  return file(name, JSON.stringify(config));
}

const ask = (choice = {}) => new ApiClient(kubeconfigConnection(choice)).request({ path: '/version' });

describe('a kubeconfig', () => {
  it('is merged from KUBECONFIG, where the first file wins unless a context is named', async () => {
    const files = [join(folder, 'absent'), kubeconfig('a', { token: 'A' }), kubeconfig('b', { token: 'B' })];
    vi.stubEnv('KUBECONFIG', [...files, files[1]].join(delimiter));
    expect(await ask()).toMatchObject({ authorization: 'Bearer A' });
    expect(await ask({ context: 'b' })).toMatchObject({ authorization: 'Bearer B' });
  });

  it("runs an exec plugin, and keeps the server's own path and its connection", async () => {
    const exec = { command: process.execPath, args: ['-p', 'JSON.stringify({ status: { token: "made" } })'] };
    const api = new ApiClient(kubeconfigConnection({ kubeconfig: kubeconfig('exec', { exec }, `${endpoint}/k8s/`) }));
    const first = await api.request({ path: '/version' });
    expect(first).toMatchObject({ url: '/k8s/version', authorization: 'Bearer made' });
    expect(await api.request({ path: '/version' })).toEqual(first);
  });

  it('says so when its exec plugin is missing', async () => {
    const exec = { command: join(folder, 'no-such-plugin') };
    await expect(ask({ kubeconfig: kubeconfig('broken', { exec }) })).rejects.toThrow(/credentials.*no-such-plugin/);
  });

  it.each([
    [{ kubeconfig: join(folder, 'absent') }, /Cannot read the kubeconfig .*absent/],
    [{ kubeconfig: file('garbled', 'token: secret\n\t: [') }, /Cannot read the kubeconfig [^\n]*$/],
    [{ kubeconfig: file('bare', 'kind: Config') }, /has no current context/],
    [{ kubeconfig: kubeconfig('a', {}), context: 'z' }, /has no context "z". Choose one with --context: a/],
    [{ kubeconfig: kubeconfig('no-url', {}, 'somewhere') }, /no cluster with an http\(s\) server URL/],
  ])('is refused with a reason: %#', (choice, message) => {
    expect(() => kubeconfigConnection(choice)).toThrow(UserError);
    expect(() => kubeconfigConnection(choice)).toThrow(message);
  });
});

describe('an EKS connection', () => {
  function connect(...authorities: (string | Error)[]) {
    const state = { now: 0, described: 0 };
    const clock = { now: () => state.now, sleep: async () => {} };
    const describe = async () => {
      const authority = authorities[state.described++] ?? certificate.cert;
      if (authority instanceof Error) throw authority;
      return { endpoint, certificateAuthority: btoa(authority) };
    };
    const api = new ApiClient(eksConnection({ describe, token: async () => `at-${state.now}`, clock }), { clock });
    return { state, post: () => api.request({ method: 'POST', path: '/' }) };
  }

  it('describes the cluster when first needed, and again after a while', async () => {
    const { state, post } = connect();
    expect(state.described).toBe(0);
    await Promise.all([post(), post()]);
    expect(state.described).toBe(1);
    state.now = 3_600_000;
    expect(await post()).toMatchObject({ authorization: 'Bearer at-3600000' });
    expect(state.described).toBe(2);
  });

  it('picks up a rotated certificate authority within one request', async () => {
    const { state, post } = connect(retired.cert);
    await post();
    expect(state.described).toBe(2);
  });

  it('does not remember a failure to describe', async () => {
    const { post } = connect(new Error('Rate exceeded'));
    await expect(post()).rejects.toMatchObject({
      kind: 'Unavailable',
      message: expect.stringContaining('Rate exceeded'),
    });
    await expect(post()).resolves.toBeDefined();
  });
});
