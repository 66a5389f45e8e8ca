import { existsSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { messageOf, UserError } from '../../model/values/errors.ts';
import { systemClock } from '../telemetry/system-clock.ts';
import { TtlCache } from '../ttl-cache.ts';
import { type Connection, isLoopback, keepAliveAgent, type RequestTarget } from './connection.ts';

/** Credentials are cached, so that not every request reads the key files or runs the exec plugin. */
const CREDENTIALS_LIFETIME_MS = 30_000;

export interface KubeconfigChoice {
  /** By default the files that `KUBECONFIG` lists, or else `~/.kube/config`. */
  kubeconfig?: string;
  context?: string;
}

export interface KubeconfigConnection extends Connection {
  server: URL;
  /** What the kubeconfig calls the cluster. The AWS CLI writes its ARN. */
  clusterEntry: string;
  /** The context's namespace. */
  namespace: string;
}

/** Reaches the cluster that kubectl would, given the same flags. */
export function kubeconfigConnection({ kubeconfig, context }: KubeconfigChoice = {}): KubeconfigConnection {
  const files = kubeconfig ? [kubeconfig] : defaultFiles();
  const config = merge(files.map(load));
  if (context) config.setCurrentContext(context);
  const { server, clusterEntry } = currentCluster(config, files.join(', '));
  const agent = keepAliveAgent(server);

  const targets = new TtlCache<RequestTarget>(systemClock, CREDENTIALS_LIFETIME_MS);
  const loadTarget = async (): Promise<RequestTarget> => {
    // Compression costs more than it saves on loopback, and makes a large listing many times smaller elsewhere.
    const headers: OutgoingHttpHeaders = isLoopback(server) ? {} : { 'accept-encoding': 'gzip' };
    const options: RequestTarget['options'] = {};
    // Like kubectl, send no credentials over plain HTTP.
    if (server.protocol === 'https:') await config.applyToHTTPSOptions(Object.assign(options, { headers }));
    const isProxied = options.agent && config.getCurrentCluster()?.proxyUrl;
    return { server, options: isProxied ? options : { ...options, agent }, headers };
  };
  const namespace = config.getContextObject(config.getCurrentContext())?.namespace || 'default';
  return {
    server,
    namespace,
    clusterEntry,
    target: () => targets.get(clusterEntry, loadTarget),
    invalidate: () => targets.clear(),
  };
}

function defaultFiles(): string[] {
  const candidates = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  if (candidates.length === 0) candidates.push(join(homedir(), '.kube', 'config'));
  const files = candidates.filter((file) => existsSync(file));
  if (files.length === 0) throw new UserError(`No kubeconfig at ${candidates.join(', ')}. Name one with --kubeconfig.`);
  return files;
}

function load(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    // Half-written entries of other contexts are common, and kubectl does not mind them.
    config.loadFromFile(file, { onInvalidEntry: 'filter' });
  } catch (error) {
    // A YAML error goes on to quote the file, which holds secrets.
    throw new UserError(`Cannot read the kubeconfig ${file}: ${messageOf(error).split('\n')[0]}`);
  }
  return config;
}

/** The first file to define a name wins. The library's own merge refuses a repeated name. */
function merge(configs: KubeConfig[]): KubeConfig {
  const merged = new KubeConfig();
  merged.loadFromOptions({
    clusters: configs.flatMap(({ clusters }) => clusters),
    contexts: configs.flatMap(({ contexts }) => contexts),
    users: configs.flatMap(({ users }) => users),
    currentContext: configs.find(({ currentContext }) => currentContext)?.currentContext,
  });
  return merged;
}

function currentCluster(config: KubeConfig, source: string): { server: URL; clusterEntry: string } {
  const name = config.getCurrentContext();
  if (!config.getContextObject(name)) {
    const problem = name ? `has no context "${name}"` : 'has no current context';
    const known = config.contexts.map((context) => context.name).join(', ');
    throw new UserError(`The kubeconfig ${source} ${problem}.${known && ` Choose one with --context: ${known}.`}`);
  }
  const cluster = config.getCurrentCluster();
  if (!cluster || !/^https?:/.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new UserError(`In the kubeconfig ${source}, context "${name}" has no cluster with an http(s) server URL.`);
  }
  return { server: new URL(cluster.server), clusterEntry: cluster.name };
}
