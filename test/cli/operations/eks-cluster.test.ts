import { expect, it } from 'vitest';
import { eksNamedBy } from '../../../lib/cli/operations/eks-cluster.ts';

it.each([
  [
    'https://proxy.test',
    'arn:aws-us-gov:eks:us-gov-west-1:111122223333:cluster/a_b',
    { name: 'a_b', region: 'us-gov-west-1', account: '111122223333' },
  ],
  ['https://proxy.test', 'prod.eu-west-1.eksctl.io', { name: 'prod', region: 'eu-west-1' }],
  ['https://0a1b.gr7.ap-southeast-2.eks.amazonaws.com', 'prod', { region: 'ap-southeast-2' }],
  ['https://127.0.0.1:6443', 'kind-kind', {}],
])('a kubeconfig with %s as %s names %j', (server, clusterEntry, named) => {
  expect(eksNamedBy({ server, clusterEntry })).toEqual(named);
});
